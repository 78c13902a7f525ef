"""XML, RSS and Atom."""
