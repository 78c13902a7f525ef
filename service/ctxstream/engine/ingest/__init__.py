"""Uploads: from a request's body to operations in the writer's queue."""
