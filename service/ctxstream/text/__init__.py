"""Turns text into terms, queries and snippets. Nothing here does I/O.

`analysis` gives a passage's terms, by the rules in `words`, through the scanner that `scanning`
chooses. `query` parses a query, and `highlights` and `snippets` show its matches.
"""
