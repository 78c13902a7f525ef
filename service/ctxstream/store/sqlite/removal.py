"""Taking single passages out of a version, as a node change does.

Other rows keep their rowids, and runs stay consecutive. So a removed passage becomes an empty,
unlisted one, and goes altogether once the rest of its run has been removed too.
"""

from collections.abc import Collection

import numpy as np

from ctxstream.model.passage import Passage, dump_details
from ctxstream.store.sqlite.columns import COLUMNS, IS_REMOVED, IS_UNLISTED
from ctxstream.store.sqlite.database import Db, as_json

_EMPTY = dump_details(Passage("", is_unlisted=True))
_IS_WANTED = "rowid IN (SELECT value FROM json_each(?))"


def remove_passages(db: Db, rowids: Collection[int]) -> None:
    wanted = as_json(list(rowids))
    db.execute(f"DELETE FROM terms WHERE {_IS_WANTED}", (wanted,))
    db.execute(f"DELETE FROM links WHERE {_IS_WANTED}", (wanted,))
    db.execute(
        f"UPDATE passages SET content = '', details = ? WHERE {_IS_WANTED}", (_EMPTY, wanted)
    )

    left = np.sort(np.array(list(rowids), np.int64))
    while len(left):
        sql = "SELECT id, columns FROM runs WHERE id <= ? ORDER BY id DESC LIMIT 1"
        [(run_id, packed)] = db.execute(sql, (int(left[0]),)).fetchall()
        columns = np.frombuffer(packed, COLUMNS).copy()
        count = int(left.searchsorted(run_id + len(columns)))
        assert count, "the passage is in no run"
        rows, left = left[:count] - run_id, left[count:]
        columns["flags"][rows] = IS_UNLISTED | IS_REMOVED
        columns["length"][rows] = columns["title_length"][rows] = 0
        if (columns["flags"] & IS_REMOVED).all():
            span = (run_id, run_id + len(columns) - 1)
            for table in ("terms", "passages", "runs"):
                db.execute(f"DELETE FROM {table} WHERE rowid BETWEEN ? AND ?", span)
        else:
            db.execute("UPDATE runs SET columns = ? WHERE id = ?", (columns.tobytes(), run_id))
