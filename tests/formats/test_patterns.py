import re
from pathlib import Path

import ctxstream


def test_possessive_groups_end_with_the_branch_that_python_3_11_2_needs():
    """See the comment on the patterns in formats/chunks/framing.py."""
    sources = [path.read_text("utf-8") for path in Path(ctxstream.__path__[0]).rglob("*.py")]

    endings = {end for text in sources for end in re.findall(r"(.{5})(?<!\\)\)[*+?]\+", text)}

    assert endings == {"|(?!)"}
