"""Turns text into terms, queries and snippets. Nothing here does I/O.

`analysis` gives a passage's terms, by the rules in `escapes`, `numbers`, `tokens` and `words`,
through the scanner that `scanning` chooses. `query_parsing` and `boolean` parse a query into
`features`, `misspellings` corrects it, and `highlights` and `snippets` show its matches.
`definitions` has the terms and the queries for names in source code.
"""
