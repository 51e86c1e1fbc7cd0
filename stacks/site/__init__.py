"""Settings, URLs and WSGI."""
