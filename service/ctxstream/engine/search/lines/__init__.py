"""Searches that read passages entry by entry: by line, by pattern, by time and by field."""
