"""Projects, their members and credentials, and the audit log of changes to them."""
