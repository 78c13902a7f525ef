"""Globs, against pathlib's."""

import pytest

from ctxstream.cli.mcp.globs import Glob
from ctxstream.errors import BadRequest

FILES = ["a.py", "b.ts", "x/a.py", "x/ab.tsx", "x/y/a.py", "x/y/x/c.py", "y/x/b.ts", "[id]/a.py"]


def walked(text):
    """As a walk asks: a file only if every folder above it was kept."""
    glob = Glob(text)
    return {
        path
        for path in FILES
        if all(glob.keeps(path[:n], True) for n, each in enumerate(path) if each == "/")
        and glob.keeps(path, False)
    }


@pytest.mark.parametrize(
    "text", ["*", "*.py", "**/*.py", "*/*", "x/**/*.py", "**/x/*", "**/**/?.[pt]*", "[!x]/**/*"]
)
def test_a_glob_matches_what_pathlibs_does(tmp_path, text):
    for name in FILES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = {
        path.relative_to(tmp_path).as_posix() for path in tmp_path.glob(text) if path.is_file()
    }
    assert walked(text) == found != set()


def test_braces_folders_and_names_with_brackets():
    assert walked("**/*.{ts,tsx}") == {"b.ts", "x/ab.tsx", "y/x/b.ts"}
    assert walked("{x/y,{y,z}}/**") == walked("{x/y,y}/") == {"x/y/a.py", "x/y/x/c.py", "y/x/b.ts"}
    assert walked("**/[id]/*") == {"[id]/a.py"}
    assert not Glob("x/*.py").keeps("y", True)


@pytest.mark.parametrize("text", ["*/../*", "{..,x}/*", "{/etc,x}/*", ".{.,}/*", "{a,b}" * 30])
def test_a_glob_that_leaves_its_folder_or_explodes_is_refused(text):
    with pytest.raises(BadRequest):
        Glob(text)
