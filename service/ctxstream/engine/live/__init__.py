"""Queries that follow a session as it grows, and the events that they send."""
