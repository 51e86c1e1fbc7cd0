"""The dashboard: pages rendered by the server, kept live with htmx."""
