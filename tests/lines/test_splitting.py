"""Where a text divides into entries."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxstream.lines.splitting import entry_ranges, may_continue

PYTHON = """ERROR job failed
Traceback (most recent call last):
  File "a.py", line 1, in <module>
    fetch()
socket.timeout: timed out

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "a.py", line 3, in <module>
KeyboardInterrupt"""
JAVA = """WARN order failed
java.lang.Throwable: no stock
\tat com.shop.Cart.add(Cart.java:3)
Caused by: java.io.IOException
\t... 12 more"""
NODE = "TypeError [ERR_INVALID_ARG_TYPE]: not a string\n    at read (fs.js:1:2)"
BARE_PYTHON = 'Traceback (most recent call last):\n  File "a.py"\nValueError: no'


def entries(text, syntax="text", firsts=(0,)):
    data = text.encode() + b"\n"
    starts, ends = entry_ranges(data, np.array(firsts), syntax)
    return [data[start:end].decode() for start, end in zip(starts, ends, strict=True)]


@pytest.mark.parametrize(
    "expected",
    [
        [PYTHON, "INFO: next", JAVA, "WARNING: next"],
        ["failed\n" + NODE, NODE, NODE],
        [BARE_PYTHON, BARE_PYTHON],
        ["starting", "Error: no route", "ValueError: no", "Error: again\n  retrying soon"],
        ["app.db: slow", "app.db: plan\n  scan of orders"],
        [" 9:59:59 padded", " 9:59:59 time", "  [2024-03-05 10:00] too"],
        ["panic\n   0: main\n             at ./main.rs:2"],
    ],
)
def test_a_stack_trace_stays_with_its_line_and_nothing_else_does(expected):
    assert entries("\n".join(expected)) == expected


def test_blank_lines_and_carriage_returns_are_in_no_entry():
    assert entries("\n \t\na\r\n\r\n  \r\nb\rc") == ["a", "b\rc"]
    assert entries("a: 1\rb: 2\r\n c: 3", "rows") == ["a: 1", "b: 2", " c: 3"]


def test_a_block_starts_an_entry_whatever_its_first_line():
    assert entries("a\n  b\n  c", firsts=(0, 2)) == ["a", "  b\n  c"]


@given(st.lists(st.sampled_from("\n".join([PYTHON, JAVA, NODE]).split("\n")), max_size=12))
def test_no_entry_crosses_a_cut_that_is_called_safe(lines):
    lines = [line for line in lines if line]
    for cut in range(1, len(lines)):
        above, below = "\n".join(lines[:cut]), "\n".join(lines[cut:])
        if not may_continue(below, above):
            assert entries(above) + entries(below) == entries("\n".join(lines))
        assert may_continue(below) or not may_continue(below, above)
