"""Users, projects and their API secrets."""
