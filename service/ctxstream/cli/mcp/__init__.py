"""`ctxstream mcp`: the tools over stdio."""
