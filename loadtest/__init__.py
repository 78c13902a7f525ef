"""Measurements. Each runs as `python -m loadtest.NAME`, and loads loopback only."""
