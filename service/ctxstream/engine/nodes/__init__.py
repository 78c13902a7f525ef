"""Changing one node of a complete document, in place."""
