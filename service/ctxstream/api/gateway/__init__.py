"""The routes for "context-mode" gateway clients: plain JSON, with no MCP framing."""
