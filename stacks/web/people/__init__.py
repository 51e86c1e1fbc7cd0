"""Projects, users, members and API secrets."""
