"""The default store: one SQLite file, with FTS5 as its index."""
