"""The walk: builds each wanted resource, clears what is in its way, and deletes what is no longer wanted."""
