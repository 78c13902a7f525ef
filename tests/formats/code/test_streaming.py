"""No line of code is lost or repeated, however the file is damaged, cut or resumed."""

import random

import pytest

from ctxstream.formats.code import parser
from ctxstream.formats.code.messages import Window
from ctxstream.formats.code.splitting import split
from ctxstream.model.passage import MAX_PASSAGE_BYTES
from tests.formats.code.samples import SAMPLES
from tests.formats.reading import new_reader, read

NOISE = [*"(){}<>\"'`#\\@;", "/*", "\n", "\n\n", "\n  \t\n", " \n", "\r\n", "é", "word, " * 2000]


@pytest.fixture
def small_windows(monkeypatch):
    monkeypatch.setattr(parser, "WINDOW_BYTES", 20_000)


def damaged(source, dice):
    for _ in range(dice.randrange(6)):
        start = dice.randrange(len(source))
        source = source[:start] + dice.choice(NOISE) + source[start + dice.choice([0, 1, 40]) :]
    return source


def text_of(passages):
    text, line = "", 1
    for passage in passages:
        assert passage.line >= line
        assert passage.end_line == passage.line + passage.content.count("\n")
        assert passage.content.strip() and len(passage.content.encode()) <= MAX_PASSAGE_BYTES
        text += "\n" * (passage.line - line) + passage.content + (passage.line_rest or "")
        line = passage.end_line
    return text


@pytest.mark.parametrize("language", SAMPLES)
@pytest.mark.parametrize("seed", range(5))
def test_the_passages_are_the_source_wherever_the_pieces_end(small_windows, language, seed):
    dice = random.Random(f"{language}{seed}")
    source = "".join(damaged(SAMPLES[language], dice) for _ in range(dice.choice([1, 1, 25])))

    passages = read(source, language)

    assert text_of(passages).rstrip() == source.replace("\r\n", "\n").rstrip()
    assert read(source, language, step=dice.choice([7, 1000, 4099])) == passages
    # Here an exception is not taken for a crash of the parser.
    assert split(Window(language, 1, False, source.encode().ljust(20_000))).used_bytes > 0


def numbered_functions(count):
    return "".join(
        f'# Of {n}.\ndef f{n}():\n    return """\ndef quoted(): é\n"""\n\n' for n in range(count)
    ).encode()


def test_a_large_file_streams_and_gives_what_it_would_whole(monkeypatch):
    source = numbered_functions(2000)
    whole = read(source, "python")
    monkeypatch.setattr(parser, "WINDOW_BYTES", 20_000)
    reader, passages = new_reader("python"), []

    for start in range(0, len(source), 3000):
        passages += reader.feed(source[start : start + 3000])
        assert reader.held_bytes <= 20_000

    assert [*passages, *reader.close()] == whole
    assert [each.title for each in whole] == [f"f{n}" for n in range(2000)]


def test_the_methods_of_a_class_larger_than_a_window_are_all_found(small_windows):
    methods = "".join(f"    void m{n}() {{\n        run();\n    }}\n" for n in range(2000))

    passages = read(f"class Huge {{\n{methods}}}\n", "java")

    names = [name for each in passages for name in each.defines or ()]
    assert names == ["Huge", *(f"m{n}" for n in range(2000))]


def test_a_resumed_file_gives_the_same_passages(small_windows):
    source = b"\xef\xbb\xbf" + numbered_functions(1000).replace(b"Of 7.", b"Of \xff.")
    first = new_reader("python", errors="replace")
    passages = [*first.feed(source[:45_000]), *first.flush()]
    second = new_reader("python", errors="replace", start=first.checkpoint)

    passages += [*second.feed(source[first.checkpoint.offset :]), *second.close()]

    assert first.checkpoint.offset > 20_000
    assert passages == read(source, "python", errors="replace")
