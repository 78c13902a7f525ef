"""Archives and compressed files: telling what they hold, and unpacking it within a limit."""
