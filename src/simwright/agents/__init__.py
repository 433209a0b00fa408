"""The roles that take a request to a verdict."""
