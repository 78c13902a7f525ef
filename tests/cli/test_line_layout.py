"""How hits by line and by pattern are printed, with no server."""

import click
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.cli.display import lines
from ctxstream.cli.display.tail import Tail


def hit_at(line, text="x", **fields):
    location = {"line": line, "end_line": line + text.count("\n")} if line else {}
    return {
        "passage_id": "v1.0",
        "session": "s",
        "document": "a",
        "chunk_id": None,
        "snippet": text,
        "highlights": [],
        **({"snippet_line": line} if line else {}),
        **fields,
        "location": location | fields.get("location", {}),
    }


def hit_in(texts, line, context):
    before, after = texts[max(line - 1 - context, 0) : line - 1], texts[line : line + context]
    return hit_at(line, texts[line - 1], before=before, after=after)


def as_grep(texts, matches, context):
    shown = [n for n in range(1, len(texts) + 1) if any(abs(n - m) <= context for m in matches)]
    rows = []
    for previous, number in zip([None, *shown], shown, strict=False):
        mark = ":" if number in matches else "-"
        rows += ["--"] * (previous not in (None, number - 1))
        rows.append(f"a{mark}{number}{mark}{texts[number - 1]}")
    return "\n".join(rows)


def printed(hits, **options):
    return click.unstyle(lines.entries_text(hits, **options))


TEXTS = [f"line {n}" for n in range(1, 41)]
MATCHES = st.lists(st.integers(1, 40), min_size=1, max_size=12, unique=True)


@given(MATCHES, st.integers(1, 4))
def test_context_is_merged_as_grep_does_it_whatever_the_order_of_the_hits(matches, context):
    expected = as_grep(TEXTS, matches, context)
    assert printed([hit_in(TEXTS, n, context) for n in sorted(matches)]) == expected
    groups = printed([hit_in(TEXTS, n, context) for n in matches]).split("\n--\n")
    assert sorted(groups) == sorted(expected.split("\n--\n"))
    assert f"a:{matches[0]}:" in groups[0]


@given(MATCHES, st.integers(1, 4))
def test_a_tail_of_a_file_that_grows_by_lines_prints_what_grep_would(matches, context):
    tail, texts = Tail(), []
    for size in range(1, len(TEXTS) + 1):
        hits = [hit_in(TEXTS[:size], n, context) for n in sorted(matches)[::-1] if n <= size]
        texts.append(click.unstyle(tail.advance(hits, int(size in matches))))
    assert "\n".join(filter(None, texts)) == as_grep(TEXTS, matches, context)


def test_a_tail_prints_what_an_entry_gains_and_starts_again_with_a_new_version():
    tail = Tail()

    def advance(count, *hits):
        return click.unstyle(tail.advance(hits, count))

    assert advance(1, hit_at(5, "error"), hit_at(2, "old")) == "a:5:error"
    assert advance(1, hit_at(5, "error\n  at f"), hit_at(2, "old")) == "a:6:  at f"
    assert advance(2, hit_at(5, "error\n  at f"), hit_at(2, "old")) == ""
    assert advance(1, hit_at(5, "error", passage_id="v2.0")) == "a:5:error"


def test_every_kind_of_place_is_one_prefix():
    hits = [
        hit_at(7, location={"sheet": "Lamps"}),
        hit_at(None, location={"line": 20, "end_line": 31}, before=[], after=["below"]),
        hit_at(3, location={"member": "logs/b.log"}),
        hit_at(None, location={"page": 12}, before=["above"], after=[]),
        hit_at(None, chunk_id=4),
        hit_at(9, file_path="src/c.py", chunk_id=0),
    ]
    assert [row for row in printed(hits).splitlines() if row != "--"] == [
        *("a[Lamps]:7:x", "a:20:x", "a-20-below", "a/logs/b.log:3:x"),
        *("a page 12-above", "a page 12:x", "a chunk 4:x", "src/c.py:9:x"),
    ]
    assert printed(hits[2:3], with_sessions=True) == "[s] a/logs/b.log:3:x"


def test_a_long_histogram_loses_no_match_and_shows_a_single_one():
    counts = [1] + [0] * 98 + [5000]
    rows = lines.histogram_rows({"start": "2024-05-01T10:00:00Z", "step_s": 60, "counts": counts})
    assert len(rows) == 25
    assert rows[0].split() == ["2024-05-01T10:00:00Z", "1", "█"]
    assert rows[-1].split() == ["2024-05-01T11:36:00Z", "5,000", "█" * 40]


def test_lines_with_no_numbers_are_merged_by_their_text_and_no_match_is_lost():
    texts = ["one", "two", "same", "same", "five", "six", "seven", "eight"]
    hits = [hit_in(texts, n, 1) | {"location": {"page": 1}} for n in (1, 3, 4, 8)]
    for hit in hits:
        del hit["snippet_line"]
    assert printed(hits).replace("a page 1", "").splitlines() == [
        *(":one", "-two", ":same", ":same", "-five", "--", "-seven", ":eight")
    ]


def test_long_patterns_that_differ_at_their_ends_are_told_apart():
    place = {"session": "s", "document": "a", "location": {"line": 1}, "time": None}
    fields = {"count": 2, "pattern_id": "f", "first": place, "last": place}
    hits = [hit_at(1, pattern=f"{'word ' * 200}{end}", **fields) for end in ("opened", "closed")]
    rows = click.unstyle(lines.patterns_text({"matches": 4, "hits": hits})).splitlines()
    assert [row.split()[-1] for row in rows[::2]] == ["opened", "closed"]
    assert max(map(len, rows)) < 310
