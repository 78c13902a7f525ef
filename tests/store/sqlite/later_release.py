"""Made-up migrations of a later release. Running one twice on a row would show in the row.

`python -m tests.store.sqlite.later_release DB` migrates a file, and hangs inside a transaction.
"""

import asyncio
import sys
import threading

from ctxstream.store.sqlite import migrations
from tests.stores import opened


def add_and_fill_a_column(db, after_id):
    if after_id is None:
        db.execute("ALTER TABLE sessions ADD COLUMN later INTEGER NOT NULL DEFAULT 0")
        return 0
    done = db.execute(
        """UPDATE sessions SET later = later + next_position
           WHERE id = (SELECT min(id) FROM sessions WHERE id > ?) RETURNING id""",
        (after_id,),
    ).fetchall()
    return done[0][0] if done else None


def double_the_column(db, resume_point):
    db.execute("UPDATE sessions SET later = 2 * later")


LATER = [add_and_fill_a_column, double_the_column]


def hang_at_the_second_session(db, after_id):
    resume_point = add_and_fill_a_column(db, after_id)
    if after_id:
        db.cache_flush()  # so that the WAL holds pages that were never committed
        print("hanging", flush=True)
        threading.Event().wait()
    return resume_point


async def main(path):
    migrations.MIGRATIONS.append(hang_at_the_second_session)
    async with opened(path):
        pass


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
