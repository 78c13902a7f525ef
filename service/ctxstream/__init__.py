"""Stream a large document in and get the passages that matter back while it uploads."""
