"""WebSockets: a document's, for chunks and commands, and a session's, for commands alone."""
