from ctxstream.store.sqlite.backlog import Backlog


def backlog_of(*session_ids, max_bytes=10_000):
    backlog = Backlog(max_bytes)
    for each in session_ids:
        backlog.add_committed(each, 10, 1000)
    return backlog


def test_an_idle_writer_takes_the_searched_then_the_ended_then_the_oldest():
    backlog, order = backlog_of(1, 2, 3, 4), []
    backlog.version_ended(3, now_s=0)
    backlog.slowed_a_search(4)

    while (session_id := backlog.next_session(True, 0)) is not None:
        order.append(session_id)
        backlog.note_step(session_id, 0, 0, 0)

    assert order == [4, 3, 1, 2]


def test_a_busy_writer_puts_off_an_ended_version_and_then_gives_it_half_its_time():
    backlog = backlog_of(1, 2)
    backlog.version_ended(2, now_s=100)

    assert [backlog.next_session(False, now_s) for now_s in (101, 106)] == [None, 2]
    backlog.note_step(2, 5, began_s=106, now_s=107)
    assert [backlog.next_session(False, now_s) for now_s in (107.5, 108)] == [None, 2]


def test_a_busy_writer_lets_a_stream_of_many_files_run_on_unless_it_slows_a_search():
    backlog = backlog_of(1)
    for now_s in (100, 104):
        backlog.version_ended(1, now_s, count=200)
    assert [backlog.next_session(False, now_s) for now_s in (106, 110)] == [None, 1]

    backlog.slowed_a_search(1)
    backlog.version_ended(1, 110, count=200)
    assert backlog.next_session(False, 110) == 1


def test_past_the_bound_a_commit_pays_for_itself_and_not_for_what_was_there():
    backlog = Backlog(max_bytes=1000)
    backlog.add_stored(1, 1000, 100_000)
    assert backlog.next_session(False, 0) is None

    backlog.add_committed(2, 3, 300)
    steps = 0
    while backlog.next_session(False, 0):
        steps += 1
        backlog.note_step(1, 1000 - steps, 0, 0)

    assert steps == 3


def test_after_a_failure_commits_do_not_wait_for_the_index():
    backlog = backlog_of(1, max_bytes=0)

    backlog.note_failure(1, now_s=10)

    assert [backlog.next_session(is_idle, 11) for is_idle in (False, True)] == [None, 1]
    backlog.slowed_a_search(1)
    assert [backlog.next_session(False, now_s) for now_s in (11, 20)] == [None, 1]


def test_a_session_that_cannot_be_indexed_makes_way_for_the_others():
    backlog = backlog_of(1, 2)
    backlog.slowed_a_search(1)

    backlog.note_failure(1, now_s=10)

    assert backlog.next_session(True, 11) == 2


def test_a_step_that_skips_a_dropped_version_does_not_pay_for_later_commits():
    backlog = Backlog(max_bytes=100_000_000)
    backlog.add_committed(1, 1000, 100_000_001)
    backlog.note_step(1, 1, 0, 0)

    backlog.add_committed(2, 1000, 105_000_000)

    assert backlog.is_in_debt
