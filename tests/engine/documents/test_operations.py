from copy import deepcopy
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxstream.engine.documents.operations import (
    AddChunks,
    AddPassages,
    Delete,
    DropPending,
    Finish,
    KeepOpen,
    MarkPartial,
    Situation,
)
from ctxstream.engine.documents.receipts import receipt_of
from ctxstream.engine.documents.version_choice import ForChunks, SameVersion
from ctxstream.errors import CtxstreamError
from ctxstream.model.chunk import Chunk
from ctxstream.model.file import Checkpoint
from ctxstream.model.passage import Passage
from ctxstream.settings import Limits
from ctxstream.store.protocol import Entry
from tests.engine.documents.records import ADDRESS, chunks, document, file, keys

NOW_US = 1000


def sent(chunk_id, is_last=False, text="a"):
    """A chunk of 10 bytes and one passage. With no text, a bare end marker."""
    passages = [Passage(text)] if text else []
    return Chunk(chunk_id, is_last, passages, ord(text) if text else 0, 10 * len(passages))


def adding(choice, request):
    entries = [Entry(each, None, chunk.id) for chunk in request for each in chunk.passages]
    return AddChunks(choice, request, [chunk.id for chunk in request], entries)


def last(chunk_id, text="a"):
    return sent(chunk_id, True, text)


def apply(operation, found, digests=None, now_us=NOW_US, **limits):
    situation = Situation(ADDRESS, found, now_us, Limits(**limits), digests or {})
    untouched = deepcopy(found)
    effect = operation.apply(situation)
    assert found == untouched
    return effect


def add(requests, found=None, choice=None, **limits):
    """The effect of the last request, with digests kept between requests as a store would."""
    digests = {}
    for request in requests:
        effect = apply(adding(choice or ForChunks(9), request), found, digests, **limits)
        found, digests = effect.document, digests | effect.digests
    return effect


@pytest.mark.parametrize(
    ("requests", "state", "missing", "accepted", "duplicates", "rejected"),
    [
        ([[]], "open", [], 0, 0, []),
        ([[last(0)]], "complete", [], 1, 0, []),
        ([[sent(0), last(3)]], "open", [[1, 2]], 2, 0, []),
        ([[last(1)], [sent(0)]], "complete", [], 1, 0, []),
        ([[sent(0), sent(0)]], "open", [], 1, 1, []),
        ([[sent(0)], [last(0)]], "complete", [], 0, 1, []),
        ([[sent(0)], [last(0, text="")]], "complete", [], 0, 1, []),
        ([[sent(0)], [last(1, text="")]], "complete", [], 1, 0, []),
        ([[last(0)], [last(0)]], "complete", [], 0, 1, []),
        ([[sent(0), sent(0, text="b")]], "open", [], 1, 0, ["chunk_conflict"]),
        ([[sent(0)], [last(0, text="b")]], "open", [], 0, 0, ["chunk_conflict"]),
        ([[last(1), sent(2), sent(0)]], "complete", [], 2, 0, ["beyond_last"]),
        ([[sent(2), last(1)]], "open", [[0, 1]], 1, 0, ["beyond_last"]),
        ([[last(2)], [last(1)]], "open", [[0, 1]], 0, 0, ["beyond_last"]),
    ],
)
def test_chunks_are_counted(requests, state, missing, accepted, duplicates, rejected):
    effect = add(requests)

    receipt = receipt_of(effect.document)
    assert (receipt["state"], receipt["missing"]) == (state, missing)
    assert (len(effect.digests), effect.duplicates) == (accepted, duplicates)
    assert [error.code for _, error, _ in effect.rejected] == rejected


def test_repeats_neither_reopen_a_version_nor_end_it_again():
    for state in ("partial", "complete"):
        found = document(chunks(1, state, [[0, 0]]))

        effect = apply(adding(ForChunks(9), [sent(0)]), found, {0: ord("a")})

        assert effect.document is found and not effect.ends_version


def test_bad_chunks_alone_start_no_version():
    found = document(chunks(1))

    effect = add([[sent(0)]], found, ForChunks(9, replace=True, first_chunk_id=1))

    assert effect.document is found and effect.version is None
    assert [error.code for _, error, _ in effect.rejected] == ["bad_chunk"]


def test_at_the_limit_of_gaps_only_chunks_that_open_no_gap_are_taken():
    effect = add([[sent(0), sent(2), sent(6), sent(3), sent(1), sent(8)]], max_gaps=1)

    assert [(line, error.code) for line, error, _ in effect.rejected] == [(6, "too_many_gaps")]


def test_a_document_may_reach_its_size_limit_and_not_pass_it():
    assert add([[sent(0), sent(1), sent(1)]], max_document_bytes=20).version.bytes == 20
    with pytest.raises(CtxstreamError, match="20 bytes"):
        add([[sent(0), sent(1)], [sent(2)]], max_document_bytes=20)


def test_a_staged_version_becomes_current_once_it_is_complete():
    staged = add([[last(1)]], document(chunks(1, "complete")), ForChunks(9, replace=True)).document

    assert keys(staged) == [1, 9]
    assert keys(add([[sent(0)]], staged).document) == [9]


def more_passages(first_place, is_end=False):
    entries = [Entry(Passage("a"), None, first_place)]
    return AddPassages(SameVersion(1, 1), first_place, entries, Checkpoint(50), 50, is_end)


GAPPED = chunks(1, "open", [[0, 1], [3, 3]])
WHOLE = chunks(1, "complete", [[0, 1]], last_chunk_id=1, reason="is_last")
FILE = file(1, "open", passages=2)


@pytest.mark.parametrize(
    ("operation", "version", "state", "reason", "ends"),
    [
        (more_passages(2), FILE, "open", None, False),
        (more_passages(2, is_end=True), FILE, "complete", "end_of_body", True),
        (Finish(None, None), chunks(1), "complete", "finish", True),
        (Finish(None, None), chunks(1, first_chunk_id=1), "complete", "finish", True),
        (Finish(None, None), chunks(1, "partial", [[0, 1]]), "complete", "finish", True),
        (Finish(2, None), chunks(1, "open", [[0, 1]]), "partial", "finish", True),
        (Finish(None, "1"), GAPPED, "partial", "finish", True),
        (Finish(1, None), WHOLE, "complete", "is_last", False),
        (MarkPartial(GAPPED, "timeout"), GAPPED, "partial", "timeout", True),
        (MarkPartial(GAPPED, "timeout"), replace(GAPPED, updated_us=2), "open", None, False),
        (MarkPartial(WHOLE, "disconnect"), WHOLE, "complete", "is_last", False),
        (MarkPartial(chunks(7), "timeout"), GAPPED, "open", None, False),
        (KeepOpen(GAPPED), GAPPED, "open", None, False),
        (KeepOpen(GAPPED), replace(GAPPED, state="partial"), "partial", None, False),
    ],
)
def test_an_operation_leaves_its_version_in_a_state(operation, version, state, reason, ends):
    effect = apply(operation, document(version))

    current = effect.document.current
    assert (current.state, current.reason, effect.ends_version) == (state, reason, ends)


@pytest.mark.parametrize(
    ("operation", "versions", "code"),
    [
        (more_passages(1), [FILE], "out_of_step"),
        (more_passages(3), [FILE], "out_of_step"),
        (Finish(None, None), [], "unknown_document"),
        (Finish(None, None), [FILE], "kind_mismatch"),
        (Finish(None, "7"), [GAPPED], "stale_generation"),
        (Finish(2, None), [GAPPED], "beyond_last"),
        (Finish(2, None), [WHOLE], "beyond_last"),
        (DropPending(None), [], "unknown_document"),
        (DropPending(None), [WHOLE], "not_pending"),
        (DropPending("1"), [WHOLE, chunks(2)], "not_pending"),
        (Delete(), [], "unknown_document"),
    ],
)
def test_an_operation_that_cannot_apply_is_refused(operation, versions, code):
    with pytest.raises(CtxstreamError) as refusal:
        apply(operation, document(*versions))

    assert refusal.value.code == code


def test_dropping_takes_the_staged_version_and_deleting_takes_both():
    found = document(WHOLE, chunks(2))

    assert apply(DropPending("2"), found).document == document(WHOLE)
    assert apply(Delete(), found).document is None


@pytest.mark.parametrize(("now_us", "updated_us"), [(NOW_US, NOW_US), (1, 2), (0, 2)])
def test_the_time_of_update_goes_up_whatever_the_clock_does(now_us, updated_us):
    assert apply(KeepOpen(GAPPED), document(GAPPED), now_us=now_us).version.updated_us == updated_us


@settings(max_examples=150)
@given(st.data(), st.integers(0, 1), st.integers(1, 7))
def test_any_order_of_chunks_with_repeats_and_timeouts_completes_exactly_once(data, first, count):
    ids = list(range(first, first + count))
    repeats = data.draw(st.lists(st.sampled_from(ids), max_size=6))
    unsent = data.draw(st.permutations(ids + repeats))
    found, digests, seen, stored, completions = None, {}, set(), [], 0

    while unsent:
        size = data.draw(st.integers(1, 3))
        request, unsent = unsent[:size], unsent[size:]
        choice = ForChunks(9, first_chunk_id=first)
        effect = apply(adding(choice, [sent(n, n == ids[-1]) for n in request]), found, digests)
        found, digests = effect.document, digests | effect.digests
        assert (effect.rejected, effect.duplicates) == ([], len(request) - len({*request} - seen))
        seen.update(request)
        stored += [entry.place for entry in effect.entries]
        completions += effect.ends_version

        receipt, absent = receipt_of(found), sorted(set(ids) - seen)
        assert (receipt["state"] == "complete") == (not absent)
        assert receipt["next_chunk_id"] == min(absent, default=ids[-1] + 1)
        missing = [n for low, high in receipt["missing"] for n in range(low, high + 1)]
        assert missing == [n for n in absent if n < max(seen)]
        if data.draw(st.booleans()):
            found = apply(MarkPartial(found.current, "timeout"), found).document

    assert (sorted(stored), completions) == (ids, 1)
    assert (found.current.passages, found.current.bytes) == (count, 10 * count)
