"""Patterns: the kinds of entry in a log, found with no setting that describes it."""
