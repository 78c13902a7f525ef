"""The README's examples, run on files of the names that it uses, print what it shows."""

import re
import shlex
from pathlib import Path

import orjson
import pytest

from tests.designs import box, file_of, node, solid
from tests.formats.pdf.building import pdf_of

README = (Path(__file__).parents[2] / "README.md").read_text()
EXAMPLES = dict(re.findall(r"(?ms)^### (.+?)$.*?^```console\n(.*?)^```", README))

CHECKOUT = node(
    *("4:10", "Checkout", "FRAME"),
    node("4:11", "Total", "TEXT", characters="Total: 24.00", **box(327, 32, 24, 24)),
    node("4:12", "Pay button", "FRAME", fills=[solid(0, 0.4, 1)], **box(327, 48, 24, 72)),
    fills=[solid(1, 1, 1)],
    **box(375, 812, 0, 0),
)
MANUAL = pdf_of(
    ["Unpacking", "Connecting", "For a factory reset, hold the button for ten seconds."],
    [("Setting up", 1), ("Troubleshooting", 3)],
)
LOG = [
    f"2026-03-05 14:{n // 60:02}:{n % 60:02} INFO served /api/{n} in {n % 9}ms" for n in range(500)
]
LOG[411] = "2026-03-05 14:06:51 ERROR disk full on /var"
BILLING = '''\
class Invoice:
    def add_tax(self, rate):
        """Raise the total by this share."""
        self.total *= 1 + rate
'''
BUILD = """\
seq 5000
echo "pool.c:88: error: unknown type 'mutex'" >&2
seq 300
echo "Build failed."
exit 2
"""


def without_what_varies(text):
    """Scores, and the ids of passages."""
    return re.sub(r"  \(score [^)]*\)", "", text).strip()


@pytest.mark.parametrize("subject", ["A design", "A PDF", "A log", "A folder", "A long build"])
async def test_an_example_prints_what_is_shown(cli, subject):
    cli.write("design.json", orjson.dumps(file_of(CHECKOUT)))
    cli.write("manual.pdf", MANUAL)
    cli.write("app.log", "\n".join(LOG))
    cli.write("shop/billing.py", BILLING)
    cli.write("shop/cart.py", "invoice.add_tax(VAT)\n")
    cli.write("build.sh", BUILD)
    steps = re.findall(r"(?m)^\$ ctxstream (.*)\n((?:[^$].*\n|\n)*)", EXAMPLES[subject])
    assert steps
    for command, shown in steps:
        result = await cli(*shlex.split(command))
        assert without_what_varies(result.out) == without_what_varies(shown), result.err
