"""EPUB books, of versions 2 and 3."""
