"""A walk takes what `git ls-files` lists, less the hidden files."""

import os
import random
import shutil
from pathlib import Path
from subprocess import CalledProcessError

import pytest

from ctxstream.folders.ignoring import Ignoring
from ctxstream.folders.walk import Found, Root, Walk
from tests.folders.trees import git, needs_git, write

NAMES = [*"a b ab A a.c b.c a.o 1 é #a !a [a] a* a? - ] ^".split(), "a b", "a ", " a", "a\t", "a\\"]
PARTS = [
    *NAMES,
    *r"* * ** ** *** ? ?? *.c *.o a* *b *a* *.* a*c *a*b* **a \a \* \#a \!a \[a] a\\ .".split(),
    *r"[ab] [!a] [^a]* [a-c]* [c-a] []] [!]] [a\]] [\\] [a [] [é] [a/b] [-a] [a-]".split(),
    *r"[[:alpha:]] [[:digit:]]* [[:upper:]] [[:bad:]] [[:alpha] a\/b".split(),
    *("a\\ ", "a\\ b", ""),
]


def walked(folder):
    walk = Walk(Root(str(folder)), Ignoring())
    return sorted(e.name.removeprefix(f"{folder}/") for e in walk if isinstance(e, Found))


def listed_by_git(folder):
    listed = git(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    names = map(os.fsdecode, listed.split(b"\0"))
    shown = (name for name in names if "/." not in f"/{name}")
    return sorted({n for n in shown if (p := Path(folder, n)).is_file() and not p.is_symlink()})


def random_tree(chance, folder, depth=0):
    for name in chance.sample(NAMES, 5):
        if depth < 3 and chance.random() < 0.35:
            random_tree(chance, folder / name, depth + 1)
        else:
            write(folder, [name])
    if depth == 0 or chance.random() < 0.4:
        write(folder, {".gitignore": random_patterns(chance)})


def random_patterns(chance):
    def some(*choices):
        return chance.choice(choices)

    lines = [
        some("", "", "!")
        + some("", "", "", "/")
        + "/".join(chance.choices(PARTS, k=some(1, 1, 1, 2, 2, 3)))
        + some("", "", "", "/")
        + some("", "", "", "", "  ")
        for _ in range(chance.randint(1, 8))
    ]
    return some("", "", "\ufeff") + some("\n", "\r\n").join(lines) + some("", "\n")


@needs_git
@pytest.mark.parametrize("seed", range(4))
def test_random_trees_and_patterns_give_what_git_lists(home, seed):
    chance = random.Random(seed)
    git(home, "init", "-q")
    git(home, "config", "core.ignoreCase", str(seed % 4 == 3))
    for number in range(30):
        random_tree(chance, home / f"tree{number}")
    if seed % 2:
        write(home, {".git/info/exclude": "*.o\n!b.c\n", ".config/git/ignore": "*.c\n!a.o\n1/"})
    everything = sorted(str(p.relative_to(home)) for p in home.glob("tree*/**/*") if p.is_file())
    if seed % 4 == 3:  # where case is ignored, git takes `a` for the tracked `A` beside it
        everything = [name for name in everything if not {"a", "A"} & {*name.split("/")}]
    git(home, "--literal-pathspecs", "add", "-f", *chance.sample(everything, 15))

    assert walked(home) == listed_by_git(home)
    assert 15 < len(walked(home)) < sum(isinstance(e, Found) for e in Walk(Root("."), None))
    for folder in chance.sample(sorted(home.glob("tree*")), 3):
        assert walked(folder) == listed_by_git(folder)


@needs_git
def test_this_repository_gives_what_git_lists():
    top = Path(__file__).parents[2]
    if not (top / ".git").exists():
        pytest.skip("this is no checkout")
    try:
        listed = listed_by_git(top / "service")
    except CalledProcessError as error:
        pytest.skip(f"git will not read a checkout of another user's: {error}")
    assert walked(top / "service") == listed


@needs_git
@pytest.mark.parametrize(
    "form", ["version 2", "version 3", "version 4", "split", "split version 4", "sha256"]
)
def test_tracked_files_are_taken_from_any_form_of_index(home, form):
    git(home, "init", "-q", f"--object-format={'sha256' if form == 'sha256' else 'sha1'}")
    tracked = [f"build/{'deep' * 40}/{n}.o" for n in range(150)] + ["kept.o", "later.o"]
    write(home, [*tracked, "build/other.txt", "other.o", "main.c"])
    write(home, {".gitignore": "*.o\nbuild/\n"})
    git(home, "add", "-f", *tracked[:-1])
    git(home, "config", "splitIndex.maxPercentChange", "100")
    git(home, "update-index", f"--index-version={4 if '4' in form else 2}")
    if "split" in form:
        git(home, "update-index", "--split-index")
    git(home, "rm", "-q", "--cached", *tracked[5:140])
    git(home, "add", "-f", *["--intent-to-add"] * ("3" in form), "later.o")

    assert walked(home) == listed_by_git(home) == sorted([*tracked[:5], *tracked[140:], "main.c"])


@needs_git
def test_worktrees_submodules_and_nested_repositories_have_their_own_rules(home):
    for name in ("main", "library"):
        write(home / name, {".gitignore": f"*.{name}\n"})
        git(home / name, "init", "-q")
        git(home / name, "add", ".")
        git(home / name, "commit", "-q", "-m", "Start")
    git(home / "main", "worktree", "add", "-q", "../second")
    git(home / "main", "submodule", "add", "-q", "../library", "sub")
    shutil.copytree(home / "library", home / "main/nested")
    write(home / "main/.git", {"info/exclude": "*.x\nsub\n", "modules/sub/info/exclude": "*.y"})
    for folder in ("main", "main/sub", "main/nested", "second"):
        write(home / folder, ["a.main", "a.library", "a.x", "a.y"])

    assert walked(home / "second") == listed_by_git(home / "second") == ["a.library", "a.y"]
    inner = [f"{f}/{n}" for f in ("nested", "sub") for n in listed_by_git(home / "main" / f)]
    assert walked(home / "main") == listed_by_git(home / "main") + inner
    assert len(inner) == 5


@needs_git
@pytest.mark.parametrize("config", [".gitconfig", ".config/git/config", "p/.git/config", "work"])
def test_configured_excludes_file_is_used(home, config):
    write(home, {"p/a.x": "", "p/a.y": "", "my excludes": "*.x", ".config/git/ignore": "*.y"})
    git(home / "p", "init", "-q")
    git(home, "config", "--global", "includeIf.gitdir:~/p/.path", "work")
    git(home, "config", "--file", config, "core.excludesFile", "~/my excludes")
    assert walked(home / "p") == listed_by_git(home / "p") == ["a.y"]


def test_folder_in_no_repository_has_its_own_rules_and_not_its_parents(home):
    write(home, {".gitignore": "*.y", "p/.gitignore": "*.x".encode("utf-16")})
    write(home, ["p/a.x", "p/a.y", "p/sub/b.x"])
    assert walked(home / "p") == ["a.y"]


@pytest.mark.parametrize("pattern", ["build/", "/build", "build/**", "*"])
def test_ignored_folder_that_is_named_is_taken_less_what_other_patterns_leave_out(home, pattern):
    write(home, {".git/HEAD": "", ".gitignore": f"secrets.yaml\n{pattern}\n"})
    write(home, ["build/out/a.js", "build/out/deep/b.js", "build/out/secrets.yaml"])
    assert walked(home) == []
    assert walked(home / "build/out") == ["a.js", "deep/b.js"]


def test_broken_git_files_stop_nothing(home):
    write(
        home, {".git/HEAD": "", ".git/config": "[core\n= =", ".git/index": "DIRC\0\0\0\2\0\0\1\0"}
    )
    write(home, {".gitignore": "*a" * 30 + "*b\n*.o", "sub/.git": "gitdir: \0", "rules": "*"})
    write(home, ["a" * 200, "sub/a.o", "linked/a", "piped/a"])
    (home / "linked/.gitignore").symlink_to("../rules")
    os.mkfifo(home / "piped/.gitignore")
    assert walked(home) == ["a" * 200, "linked/a", "piped/a", "rules"]
