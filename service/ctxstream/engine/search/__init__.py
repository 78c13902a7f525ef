"""From a search's options to its ranking."""
