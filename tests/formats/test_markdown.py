import pytest

from tests.formats.reading import holding, read


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_title_is_the_trail_of_headings(line_end):
    source = "intro\n# Guide\n## [Set](u) `up_*` ##\none\n\nUse\n---\ntwo\n\n*End*\n===\nthree\n"
    passages = read(source.replace("\n", line_end), "markdown", step=1)
    assert [(p.title, p.line, p.end_line) for p in passages] == [
        ("", 1, 1),
        ("Guide", 2, 2),
        ("Guide > Set up_*", 3, 4),
        ("Guide > Use", 6, 8),
        ("End", 10, 12),
    ]


@pytest.mark.parametrize(
    "block",
    [
        "```sh\n# no\n```",
        "````\n```\n# no\n````",
        "~~~\n```\n# no\n~~~",
        "- ```\n  # no\n  ```",
        "<!--\n# no\n-->",
        "<PRE class=x>\n# no\n</pre>",
        "<pre>no</pre>",
        "    # no",
        "#no",
        "- no\n---",
        "```no``` inline",
    ],
)
def test_only_real_headings_start_sections(block):
    passages = read(f"# A\n\n{block}\n\n# B\n", "markdown")
    assert [passage.title for passage in passages] == ["A", "B"]


def test_front_matter_is_text():
    passages = read("---\n# a comment\n\ntitle: Notes\n---\n# A\n", "markdown")
    assert [(passage.title, passage.line) for passage in passages] == [("", 1), ("A", 6)]


def test_a_long_trail_keeps_its_innermost_headings():
    passages = read(f"# {'outer ' * 42}\n## Inner\nbody", "markdown")
    assert holding(passages, "body").title == "Inner"


def test_a_star_between_spaces_is_no_emphasis():
    assert read("# **Why** 2 * 3 is *six*\n", "markdown")[0].title == "Why 2 * 3 is six"
