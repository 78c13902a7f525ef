"""Which of many similar terms FTS5 has."""

from itertools import groupby
from operator import itemgetter

from ctxstream.store.sqlite.database import Db, as_json, scalar

_MIN_GROUP = 16
_OCCURRENCES_A_TERM = 8
"""A look at one term costs ten to a hundred times as much as listing one more occurrence."""

_LOOK_UP = """SELECT group_concat(value, ' ') FROM json_each(?)
              WHERE EXISTS (SELECT 1 FROM occurrences WHERE term = ? || value)"""
_LIST = """SELECT group_concat(substr(term, length(?1) + 1), ' '), count(*) FROM (
               SELECT term FROM occurrences
               WHERE term >= ?1 || ?2 AND term < ?1 || ?2 || char(0x10ffff) LIMIT ?3)"""


def terms_in_index(db: Db, prefix: str, terms: list[str]) -> set[str]:
    """Where many of them start alike and few words do, those words are listed instead."""
    found: set[str] = set()
    singles: list[str] = []
    groups = [(sorted(terms), 2)]
    while groups:
        some, letters = groups.pop()
        for start, alike in groupby(some, key=itemgetter(slice(letters))):
            if len(group := list(alike)) < _MIN_GROUP:
                singles += group
                continue
            most = _OCCURRENCES_A_TERM * len(group)
            [(listed, count)] = db.execute(_LIST, (prefix, start, most)).fetchall()
            if count < most:
                found |= set(group).intersection((listed or "").split(" "))
            else:
                groups.append((group, letters + 1))
    listed = scalar(db, _LOOK_UP, as_json(singles), prefix)
    return found.union(listed.split(" ") if listed else ())
