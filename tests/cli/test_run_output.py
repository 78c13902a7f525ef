"""From a command's bytes to lines."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.cli.commands.run_output import Output


def read(*pieces, tail=3):
    output = Output(tail)
    text = "".join(map(output.feed, pieces)) + output.close()
    return text, output.lines, list(output.tail)


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (b"", []),
        (b"\n\n", ["", ""]),
        (b"a\nno end", ["a", "no end"]),
        (b"\xef\xbb\xbfa\r\nb\r\r\n", ["a", "b"]),
        ("é\r\nb".encode("utf-16"), ["é", "b"]),
        (b"\xff", ["�"]),
        (b"caf\xe9 a\0b\n", ["caf� a b"]),
        (b"\x1b]0;title\a\x1b[1;31merror\x1b[0m\n\x1b[?25h", ["error"]),
        (b" 1%\r50%\r\x1b[K99%\r\x1b[K\nnext\r", ["99%", "next"]),
    ],
)
def test_lines_are_those_that_a_terminal_is_left_showing(data, lines):
    assert read(data) == ("".join(f"{line}\n" for line in lines), len(lines), lines)


PARTS = [b"a", b"\n", b"\r", b"\x1b[1m", "é".encode(), b"\xff", b"\xfe", b"\0", b"\xef\xbb\xbf"]


@given(st.lists(st.sampled_from(PARTS), max_size=30).map(b"".join), st.integers(0, 3))
def test_cuts_change_nothing_and_the_tail_is_the_texts(data, tail):
    text, count, last = read(data, tail=tail)
    assert read(*(bytes([byte]) for byte in data), tail=tail) == (text, count, last)
    lines = text.split("\n")[:-1]
    assert (count, last) == (len(lines), lines[max(count - tail, 0) :])


def test_an_endless_line_is_passed_on_and_an_endless_bar_is_not():
    output = Output(2)
    text = "".join(output.feed(piece) for piece in [b"start", *[b"x" * 50_000] * 4, b"end"])
    assert len(text) > 150_000
    assert text + output.close() == f"start{'x' * 200_000}end\n"
    assert output.lines == 1 and len(output.tail[0]) == 300
    assert output.tail[0].startswith("startx") and output.tail[0].endswith("xend")
    assert read(*[b"12% done\r" * 5000] * 9, b"finished") == ("finished\n", 1, ["finished"])
