"""The tables of the latest format. migrations.py has the SQL that makes them.

about: Keys and values that describe the file itself. See about.py.
sessions: A passage's position is its number in its session, in order of arrival, and
    `next_position` is the next free one. `terms` has the passages before `mark`, and none after.
    From there up to `recount_end`, the lengths in `runs` may be an earlier analyzer's. `epoch`
    rises whenever a version is dropped or indexed again, which tells readers to update their
    caches. A deleted session loses its name at once, and its row stays until its documents are
    cleared.
documents: `record` is the document's record. The other columns repeat what queries need of it:
    `version` is the key of the current version, and `pending` that of the staged one.
pieces: The spool: the pieces of files that are sent in chunks, until the whole file has been read.
spent_spools: Versions whose pieces maintenance.py has yet to clear.
chunks: The digest of each chunk, to tell a chunk that is sent again from a conflicting one.
passages: Each passage's text, and its other fields as JSON.
runs: A run is `size` passages of one version, with consecutive rowids from `id`. `columns` packs
    what ranking and filtering need of each. See columns.py. A passage that a node change removed
    stays as an empty, unlisted one, until all of its run are removed. See removal.py.
links: The parent and the node id of those passages that are part of a tree.
dropped_versions: Deleted and replaced versions, whose rows maintenance.py has yet to clear.
terms: The FTS5 index, with the same rowids as `passages`. It may lack those of dropped versions.
occurrences: FTS5's view of `terms` with a row for each occurrence of a term.
"""

APPLICATION_ID = int.from_bytes(b"CtxS")
"""In the file's header, it tells our files from those of other programs."""

POSITION_BITS = 32
"""A passage's rowid is `session id << 32 | position`, which keeps a session's rows together."""
