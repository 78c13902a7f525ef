"""The five tools for agents, shared by MCP and the gateway. catalogue.py is the place to start."""
