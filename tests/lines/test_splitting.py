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
GO = """panic: runtime error: invalid memory address or nil pointer dereference
[signal SIGSEGV: segmentation violation code=0x1 addr=0x0 pc=0x47d]

goroutine 7 [running]:
panic({0x6c1, 0x9a2})
\t/usr/lib/go/src/runtime/panic.go:914 +0x21f
net/http.(*conn).serve(0xc0000a4000)
\t/usr/lib/go/src/net/http/server.go:1995 +0x612
created by net/http.(*Server).Serve in goroutine 1
\t/usr/lib/go/src/net/http/server.go:3089 +0x5ed"""
ZAP = "ERROR\tshop/cart.go:3\tfailed\nexample.com/shop.add\n\t/shop/cart.go:3"
DOTNET = """[ERR] Unhandled
System.InvalidOperationException: no stock
 ---> System.TimeoutException: late
   at Shop.Cart.Add()
--- End of stack trace from previous location ---
   at Shop.Main()"""
PHP = """PHP Fatal error:  Uncaught Exception: no stock in /a.php:3
Stack trace:
#0 /a.php(7): add()
#1 {main}
  thrown in /a.php on line 3"""
DETAILED = "failed\norg.pg.PSQLException: duplicate key\n  Detail: id 1\n\tat org.pg.A.b(A.java:1)"
WITH_FIELDS = "Error: refused\n    at connect (net.js:1:2) {\n  code: 'ECONNREFUSED'\n}"
TRACES = [PYTHON, JAVA, NODE, GO, ZAP, DOTNET, PHP, DETAILED, WITH_FIELDS]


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
        [GO, "exit status 2", ZAP, DOTNET, PHP, DETAILED, WITH_FIELDS, "}"],
        ["#1 [internal] load", "#1 DONE 0.1s", "goroutine count is 5", "app.run()\n\tslow"],
    ],
)
def test_a_stack_trace_stays_with_its_line_and_nothing_else_does(expected):
    assert entries("\n".join(expected)) == expected


def test_blank_lines_and_carriage_returns_are_in_no_entry():
    assert entries("\n \t\na\r\n\r\n  \r\nb\rc") == ["a", "b\rc"]
    assert entries("a: 1\rb: 2\r\n c: 3", "rows") == ["a: 1", "b: 2", " c: 3"]


def test_a_block_starts_an_entry_whatever_its_first_line():
    assert entries("a\n  b\n  c", firsts=(0, 2)) == ["a", "  b\n  c"]


@given(st.lists(st.sampled_from("\n".join(TRACES).split("\n")), max_size=12))
def test_no_entry_crosses_a_cut_that_is_called_safe(lines):
    lines = [line for line in lines if line]
    for cut in range(1, len(lines)):
        above, below = "\n".join(lines[:cut]), "\n".join(lines[cut:])
        if not may_continue(below, above):
            assert entries(above) + entries(below) == entries("\n".join(lines))
        assert may_continue(below) or not may_continue(below, above)
