"""For every format: cuts change nothing, no passage is over the cap, and no word is lost."""

import csv
import html
import io
import json
import re
from itertools import cycle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxstream.formats.text.parser import split_text
from ctxstream.model.passage import MAX_PASSAGE_BYTES
from tests.formats.reading import attempt, new_reader, read, words

WORDS = ["disk", "Zürich", "超时", "e404", "ไทย", "x" * 90]
NOISE = [" ", "  ", "\n", "\r\n", "\n\n", "\t", ", ", '" ', "\\ ", " <", "& ", "😀 ", "]} ", "\r"]

cuts = st.lists(st.integers(0, 10**6), max_size=8)
steps = st.sampled_from([61, 1000, 4099, 65536])
repeats = st.sampled_from([1, 1, 7, 150])


@st.composite
def prose(draw):
    """Text whose words all differ, so that a lost one shows."""
    parts = draw(st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(NOISE)), max_size=5))
    salt = draw(st.integers(0, 999))
    return "".join(
        f"{word}{salt}n{index}{noise}" for index, (word, noise) in enumerate(parts * draw(repeats))
    )


values = st.recursive(
    prose() | st.integers(-(10**25), 10**25) | st.none(),
    lambda inner: (
        st.lists(inner, max_size=4)
        | st.dictionaries(
            st.sampled_from(["id", "name", "type", "children", "size"]) | prose(), inner, max_size=4
        )
    ),
    max_leaves=10,
)


def text_of(value):
    if isinstance(value, dict):
        return text_of([*value, *value.values()])
    if isinstance(value, list):
        return " ".join(map(text_of, value))
    return "" if value is None else str(value)


@st.composite
def texts(draw):
    text = "".join(draw(st.lists(prose(), max_size=4)))
    return text, text


@st.composite
def markdowns(draw):
    marks = st.sampled_from(["\n# ", "\n### ", "\n```\n", "\n===\n", "\n\n", "---\n", "\n<!--"])
    text = "".join(a + b for a, b in draw(st.lists(st.tuples(marks, prose()), max_size=5)))
    return text, text


@st.composite
def jsons(draw, indents=(None, 2)):
    items = draw(st.lists(values, max_size=3))
    style = {"ensure_ascii": draw(st.booleans()), "indent": draw(st.sampled_from(indents))}
    return "\n".join(json.dumps(item, **style) for item in items), text_of(items)


@st.composite
def tables(draw):
    rows = draw(st.lists(st.lists(prose(), min_size=3, max_size=3), max_size=4))
    file = io.StringIO()
    writer = csv.writer(file, delimiter=draw(st.sampled_from(",;\t")), quoting=csv.QUOTE_ALL)
    writer.writerows([["a", "b", "c"]] * 2000 * draw(st.booleans()) + [["a", "b", "c"]] * 9 + rows)
    return file.getvalue(), text_of(rows)


@st.composite
def pages(draw):
    tags = st.sampled_from(
        [
            "<p>",
            "<h2>",
            "</h2>",
            "<pre>",
            "<br\n>",
            " <!-- > -->",
            " <script>a<b</script>",
            "<td>",
            " <rt>",
            "</rt> ",
        ]
    )
    parts = draw(st.lists(st.tuples(tags, prose()), max_size=6))
    return "".join(tag + html.escape(text) for tag, text in parts), text_of([t for _, t in parts])


@st.composite
def designs(draw):
    def node(depth):
        name, text = draw(prose()), draw(prose())
        seen.extend([name, text])
        children = [node(depth + 1) for _ in range(draw(st.integers(0, 2 - depth)))]
        fields = {"id": f"1:{len(seen)}", "name": name, "type": "FRAME", "characters": text}
        return dict(draw(st.permutations([*fields.items(), ("children", children)])))

    seen = []
    return json.dumps({"document": node(0)}), text_of(seen)


@st.composite
def trees(draw):
    def element(depth):
        name = draw(st.sampled_from(["item", "p", "note", "x:y", "sup"]))
        value, *parts = draw(st.lists(prose(), min_size=1, max_size=3))
        seen.extend([value, *parts])
        forms = st.sampled_from(["{}", "<![CDATA[{}]]>", "<!--{}-->", "<v>{}</v>"])
        inner = [draw(forms).format(html.escape(part)) for part in parts]
        inner += [element(depth + 1) for _ in range(draw(st.integers(0, 2 - depth)))]
        content = "\n".join(draw(st.permutations(inner)))
        return f'<{name}\nkey="{html.escape(value)}">{content}</{name}>'

    seen = []
    return "".join(element(0) for _ in range(draw(st.integers(1, 2)))), text_of(seen)


@st.composite
def transcripts(draw):
    said = draw(st.lists(prose(), max_size=5))
    cues = (
        f"{n + 1}\n00:0{n}:00,000 --> 00:0{n}:{draw(st.sampled_from([10, 59]))},000\n"
        f"<i>{html.escape(text)}</i>\n\n"
        for n, text in enumerate(said)
    )
    return "".join(cues), text_of(said)


SOURCES = {
    "text": texts(),
    "markdown": markdowns(),
    "json": jsons(),
    "jsonl": jsons(indents=[None]),
    "csv": tables(),
    "html": pages(),
    "figma": designs(),
    "xml": trees(),
    "subtitles": transcripts(),
}
every_format = pytest.mark.parametrize("format", SOURCES)


@every_format
@given(data=st.data(), cuts=cuts, step=steps)
def test_any_cutting_gives_the_same_passages_within_the_cap_with_every_word(
    format, data, cuts, step
):
    source, text = data.draw(SOURCES[format])
    passages = read(source, format)
    assert read(source, format, cuts=cuts, step=step) == passages
    assert all(0 < len(passage.content.encode()) <= MAX_PASSAGE_BYTES for passage in passages)
    found = {word for p in passages for word in words(f"{p.title} {p.content}")}
    assert set(words(text)) - found == set()


@pytest.mark.parametrize("format", ["markdown", "jsonl", "csv"])
@settings(max_examples=20)
@given(data=st.data(), cuts=cuts, step=steps, count=st.sampled_from([3, 700, 5000]))
def test_any_cutting_of_long_runs_of_blank_lines_gives_the_same_passages(
    format, data, cuts, step, count
):
    blanks = data.draw(st.sampled_from(["\n", "\r\n", " \n", "\t\n\n"])) * count
    source = f"\n{blanks}".join(data.draw(SOURCES[format])[0] for _ in range(2))

    assert repr(attempt(source, format, cuts=cuts, step=step)) == repr(
        attempt(source, format, step=len(source))
    )


@every_format
@given(data=st.data(), place=st.integers(0, 10**6), cuts=cuts, step=steps)
def test_any_cutting_of_a_damaged_file_gives_the_same_passages_and_error(
    format, data, place, cuts, step
):
    source = bytearray(data.draw(SOURCES[format])[0].encode())
    place %= len(source) + 1
    source[place:place] = data.draw(st.sampled_from([b"\xff", b'"', b"}", b"<a ", b"\0\0"]))
    limit = data.draw(st.sampled_from([700, 1 << 20]))
    passages, error = attempt(bytes(source), format, limit=limit)
    again, same_error = attempt(bytes(source), format, limit=limit, cuts=cuts, step=step)
    assert (again, repr(same_error)) == (passages, repr(error))


@pytest.mark.parametrize("format", ["text", "markdown"])
@given(data=st.data())
def test_lines_count_as_in_grep(format, data):
    source, _ = data.draw(SOURCES[format])
    lines = source.split("\n")
    for passage in read(source, format):
        shown = passage.content.split("\n")
        assert len(shown) == passage.end_line - passage.line + 1
        assert all(part.strip() in lines[n] for n, part in enumerate(shown, passage.line - 1))


@pytest.mark.parametrize("format", ["text", "jsonl"])
@given(data=st.data(), place=st.integers(0, 10**6), flush=st.booleans())
def test_resuming_at_a_checkpoint_gives_each_word_once_on_its_line(format, data, place, flush):
    body = data.draw(SOURCES[format])[0].encode().replace(b"disk", b"\x1b[1mdisk\x1b[0m\xff")
    body = data.draw(st.sampled_from([b"", b"\xef\xbb\xbf"])) + body
    first = new_reader(format, errors="replace")
    passages = [*first.feed(body[: place % (len(body) + 1)]), *(first.flush() if flush else [])]
    start = first.checkpoint
    passages += read(body[start.offset :], format, errors="replace", start=start)

    def placed_words(passages):
        return [
            (number, word)
            for passage in passages
            for number, line in enumerate(passage.content.split("\n"), passage.line)
            for word in words(line)
        ]

    assert placed_words(passages) == placed_words(read(body, format, errors="replace"))


@pytest.mark.parametrize("format", ["xml", "subtitles"])
@given(data=st.data())
def test_every_word_is_within_the_lines_of_its_passage(format, data):
    source, text = data.draw(SOURCES[format])
    lines = source.split("\n")
    for passage in read(source, format):
        within = words(" ".join(lines[passage.line - 1 : passage.end_line]))
        assert set(words(passage.content)) & set(words(text)) <= set(within)


@given(data=st.data(), cuts=cuts, step=steps)
def test_comments_and_trailing_commas_change_no_value(data, cuts, step):
    value = data.draw(st.lists(values, min_size=1, max_size=3))
    comments = st.sampled_from(["", "", ' // 5" [', ' /* "}" */', "/*\n{'*/", ' // \\" C:\\'])
    plain, pattern = json.dumps(value, indent=1), data.draw(st.lists(comments, min_size=1))
    lines = re.sub(r"(?<=[^\[{,])(?=\n *[\]}])", ",", plain).split("\n")
    source = "\n".join(line + comment for line, comment in zip(lines, cycle(pattern)))
    passages = read(source, "json", cuts=cuts, step=step)
    assert passages == read(source, "json")
    assert [passage for passage in passages if passage.pointer is not None] == read(plain, "json")


@given(texts())
def test_an_oversized_chunk_is_cut_like_a_file(source):
    assert list(split_text(source[0])) == read(source[0], "text")
