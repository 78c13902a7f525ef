"""The rules for searching by line: entries, their times and fields, and their patterns. No I/O."""
