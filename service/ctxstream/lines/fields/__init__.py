"""Entries' fields: how each syntax spells them, and the conditions of `where`."""
