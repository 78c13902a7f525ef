"""Text to terms, queries and snippets. No I/O."""
