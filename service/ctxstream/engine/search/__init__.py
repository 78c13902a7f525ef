"""From a search's options to its ranking. Start at searches.py, which calls the rest in turn."""
