"""The routes that Anneal has beside Heat's."""
