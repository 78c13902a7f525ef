"""Bytes to passages: one push parser a format. Nothing here does I/O."""
