"""The service itself: uploads, the writer, finalizing, watches and search."""
