"""Chunks: the JSON objects that clients stream."""
