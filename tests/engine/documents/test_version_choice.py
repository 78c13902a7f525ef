"""In these tables the current version has key 1, a staged one 2, and the upload is number 9."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxstream.engine.documents.version_choice import (
    ForAppend,
    ForChunks,
    ForNewFile,
    ForResume,
    SameVersion,
    planned_generation,
)
from ctxstream.errors import CtxstreamError
from ctxstream.model.file import Checkpoint, FileSpec
from tests.engine.documents.records import ADDRESS, AT_40, TEXT, chunks, document, file, keys

NOTHING = document()
OPEN_CHUNKS = document(chunks(1))
WHOLE_CHUNKS = document(chunks(1, "complete"))
STAGED_CHUNKS = document(chunks(1, "complete"), chunks(2))
WHOLE_FILE = document(file(1))
CUT_FILE = document(file(1, "partial"))
STAGED_FILE = document(file(1), file(2, "partial"))


def append(format="text", given=False, **more):
    return ForAppend(9, FileSpec(format), given, **more)


@pytest.mark.parametrize(
    ("choice", "found", "written", "versions"),
    [
        (ForChunks(9), NOTHING, 9, [9]),
        (ForChunks(9), OPEN_CHUNKS, 1, [1]),
        (ForChunks(9), WHOLE_CHUNKS, 1, [1]),
        (ForChunks(9), STAGED_CHUNKS, 2, [1, 2]),
        (ForChunks(9, generation="1"), STAGED_CHUNKS, 1, [1, 2]),
        (ForChunks(9, first_chunk_id=0), OPEN_CHUNKS, 1, [1]),
        (ForChunks(9, replace=True), OPEN_CHUNKS, 9, [9]),
        (ForChunks(9, replace=True), WHOLE_CHUNKS, 9, [1, 9]),
        (ForChunks(9, replace=True), STAGED_CHUNKS, 9, [1, 9]),
        (ForChunks(9, replace=True), WHOLE_FILE, 9, [1, 9]),
        (ForChunks(9, "2", replace=True), STAGED_CHUNKS, 2, [1, 2]),
        (ForNewFile(9, TEXT), NOTHING, 9, [9]),
        (ForNewFile(9, TEXT), CUT_FILE, 9, [9]),
        (ForNewFile(9, TEXT), WHOLE_CHUNKS, 9, [1, 9]),
        (ForNewFile(9, TEXT, "1"), STAGED_FILE, 9, [1, 9]),
        (append(), NOTHING, 9, [9]),
        (append("jsonl", offset=0), NOTHING, 9, [9]),
        (append(offset=40), WHOLE_FILE, 1, [1]),
        (append("csv"), WHOLE_FILE, 1, [1]),
        (append(), document(file(1, "partial", appended=True)), 1, [1]),
        (ForResume(9, 40), CUT_FILE, 1, [1]),
        (ForResume(9, 40), STAGED_FILE, 2, [1, 2]),
        (ForResume(9, 0), document(file(1, "partial", "json", None)), 9, [9]),
        (SameVersion(1), STAGED_CHUNKS, 1, [1, 2]),
        (SameVersion(2, 2), STAGED_FILE, 2, [1, 2]),
    ],
)
def test_a_write_goes_to_the_version_that_its_request_means(choice, found, written, versions):
    after, version = choice.resolve(ADDRESS, found)

    assert (version.key, keys(after)) == (written, versions)


@pytest.mark.parametrize(
    ("choice", "found", "code"),
    [
        (ForChunks(9), WHOLE_FILE, "kind_mismatch"),
        (ForChunks(9, generation="1"), NOTHING, "stale_generation"),
        (ForChunks(9, "7", replace=True), OPEN_CHUNKS, "stale_generation"),
        (ForChunks(9, first_chunk_id=1), OPEN_CHUNKS, "first_chunk_id_mismatch"),
        (ForNewFile(9, TEXT, "7"), WHOLE_FILE, "stale_generation"),
        (append("csv"), NOTHING, "cannot_append"),
        (append(offset=5), NOTHING, "wrong_offset"),
        (append(offset=39), WHOLE_FILE, "wrong_offset"),
        (append(), WHOLE_CHUNKS, "kind_mismatch"),
        (append(), document(file(1, format="json")), "kind_mismatch"),
        (append("jsonl", given=True), WHOLE_FILE, "kind_mismatch"),
        (append(), CUT_FILE, "unfinished_upload"),
        (append(generation="1"), STAGED_FILE, "unfinished_upload"),
        (append(), document(file(1, checkpoint=None)), "unfinished_upload"),
        (ForResume(9, 0), NOTHING, "unknown_document"),
        (ForResume(9, 0), OPEN_CHUNKS, "kind_mismatch"),
        (ForResume(9, 40), WHOLE_FILE, "nothing_to_resume"),
        (ForResume(9, 0), CUT_FILE, "wrong_offset"),
        (ForResume(9, 0), document(file(1, "partial", "text", None, True)), "cannot_resume"),
        (SameVersion(1), NOTHING, "stale_generation"),
        (SameVersion(2), WHOLE_CHUNKS, "stale_generation"),
        (SameVersion(2, 2), WHOLE_FILE, "superseded"),
        (SameVersion(1, 8), CUT_FILE, "superseded"),
    ],
)
def test_a_write_with_no_version_to_go_to_is_refused(choice, found, code):
    with pytest.raises(CtxstreamError) as refusal:
        choice.resolve(ADDRESS, found)

    assert refusal.value.code == code


def test_an_append_keeps_the_documents_format_and_starts_at_its_end():
    _, version = ForAppend(9, FileSpec("text", "gbk"), False).resolve(
        ADDRESS, document(file(1, format="jsonl"))
    )

    assert (version.file.spec, version.file.checkpoint) == (FileSpec("jsonl", "gbk"), AT_40)


def test_a_file_resumed_from_its_start_keeps_its_generation_and_loses_its_passages():
    found = document(file(1, "partial", "json", None, passages=5))

    _, version = ForResume(9, 0).resolve(ADDRESS, found)

    assert (version.generation, version.passages, version.file.checkpoint) == ("1", 0, Checkpoint())


def test_a_planned_generation_starts_its_version_once_and_only_after_the_same_one():
    _, planned = ForChunks(8, replace=True, first_chunk_id=1).resolve(ADDRESS, WHOLE_CHUNKS)
    generation = planned_generation(planned, WHOLE_CHUNKS)

    staged, started = ForChunks(9, generation).resolve(ADDRESS, WHOLE_CHUNKS)

    assert (keys(staged), started.generation, started.first_chunk_id) == ([1, 9], "8", 1)
    assert ForChunks(10, generation).resolve(ADDRESS, staged) == (staged, started)
    with pytest.raises(CtxstreamError, match="replaced or deleted"):
        ForChunks(9, generation).resolve(ADDRESS, STAGED_CHUNKS)


def versions(key, states):
    files = st.builds(
        file,
        st.just(key),
        states,
        st.sampled_from(["text", "jsonl", "json"]),
        st.sampled_from([None, Checkpoint(), AT_40]),
        st.booleans(),
    )
    return st.builds(chunks, st.just(key), states) | files


UNFINISHED = st.sampled_from(["open", "partial"])
DOCUMENTS = (
    st.none()
    | st.builds(document, versions(1, UNFINISHED | st.just("complete")))
    | st.builds(document, versions(1, st.just("complete")), versions(2, UNFINISHED))
)
GENERATIONS = st.sampled_from([None, None, "1", "2", "7"])
OFFSETS = st.sampled_from([0, 40])
CHOICES = (
    st.builds(ForChunks, st.just(9), GENERATIONS, st.booleans(), st.sampled_from([None, 0, 1]))
    | st.builds(ForNewFile, st.just(9), st.just(TEXT), GENERATIONS)
    | st.builds(append, given=st.booleans(), generation=GENERATIONS, offset=st.none() | OFFSETS)
    | st.builds(ForResume, st.just(9), OFFSETS, GENERATIONS)
)


@settings(max_examples=400)
@given(CHOICES, DOCUMENTS)
def test_no_choice_hides_a_complete_version_or_shares_a_file(choice, found):
    try:
        after, version = choice.resolve(ADDRESS, found)
    except CtxstreamError as refusal:
        assert refusal.status in (400, 404, 409)
        return

    assert after.version(version.key) == version
    assert bool(version.file) != isinstance(choice, ForChunks)
    assert after.pending is None or after.current.state == "complete"
    if found and found.current.state == "complete":
        assert after.current.key == found.current.key
    if choice.generation:
        assert choice.generation in [each.generation for each in found.versions]
    if version.file:
        assert SameVersion(version.key, 9).resolve(ADDRESS, after) == (after, version)
        with pytest.raises(CtxstreamError, match="taken over"):
            SameVersion(version.key, version.key % 9).resolve(ADDRESS, after)
