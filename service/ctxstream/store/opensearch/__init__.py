"""The store that several servers, called front ends, share: an OpenSearch cluster.

OpenSearch can change only one row atomically. So a commit first writes its passages, as rows that
nothing refers to yet, and then compares-and-sets the document's record, which lists the rows that
count as committed. Every read starts from the records and sees only those rows.

Terms used in this package:

row: What OpenSearch calls a document. "Document" always means one of ours.
records index: Holds a session row for each session, and a record for each document. A deleted
    document's record becomes a tombstone. See records.py.
passages index: Holds a row for each passage (rows.py), and the cleanup tasks.
session key: A random id in a session row, and in every row that belongs to that session. Removing
    the session row hides them all at once, and a later session of the same name has another key.
row number: The number by which a record refers to a row of the passages index.
lane: A range of consecutive row numbers from a random start, which one front end uses for one
    version. A record lists its lanes and their sizes, and only the rows inside them count.
hole: A range of a lane whose passages a node change removed. They do not count. See holes.py.
spool lane: A lane of pieces of a file. Its version is the negated key of theirs, so it can be
    dropped by itself.
write id: The id of one attempt to change a record. It starts with the id of the front end.
stamp: A small hash of a record's last write id, or of a session row's key. The sum of a session's
    stamps is its checksum, by which a front end sees that something in the session has changed.
view: A front end's cached summary of a session's rows in the records index. See views.py.
cleanup task: A row that says where garbage may be left, and when to look. See cleanup_tasks.py.
"""
