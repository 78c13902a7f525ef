"""The service behind every transport. `service.py` is its only entry point."""
