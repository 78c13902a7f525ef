"""The headings that are found, against the examples of the CommonMark specification."""

import html
import re

from ctxstream.formats.titles import HeadingTrail
from tests.formats.reading import read, words
from tests.shared import SHARED, needs_shared

pytestmark = needs_shared


def examples():
    """Pairs of Markdown and the HTML that it must give."""
    spec = (SHARED / "data/files/commonmark-spec.en.md").read_text(encoding="utf-8")
    found = re.findall(r"(?ms)^`{32} example\n(.*?)^\.\n(.*?)^`{32}$", spec.replace("→", "\t"))
    assert len(found) > 600
    return found


def titles_in(page):
    trail = HeadingTrail()
    for level, inner in re.findall(r"(?s)<h([1-6])>(.*?)</h\1>", page):
        trail.enter(int(level), html.unescape(re.sub("<[^>]*>", "", inner)))
        yield trail.title


def section_titles(source):
    """A first line that is no heading makes a passage of all that comes before the first one."""
    return [passage.title for passage in read(f"<!-- -->\n{source}", "markdown")[1:]]


def test_headings_are_those_of_the_expected_html():
    wrong = {
        source: section_titles(source)
        for source, page in examples()
        if section_titles(source) != list(titles_in(page))
    }
    # A stream cannot know of a link's definition that comes after the heading.
    assert list(wrong.values()) == [["[Foo]"]], wrong


def test_examples_keep_their_words():
    for source, _ in examples():
        passages = read(source, "markdown")
        assert words(" ".join(passage.content for passage in passages)) == words(source)
