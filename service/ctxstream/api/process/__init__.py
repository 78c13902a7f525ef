"""The server as a process: starting, stopping, and sharing a database with agents."""
