"""The HTML that a feed carries as the text of an element, escaped or in CDATA."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ctxstream.errors import BadContent
from ctxstream.formats.html.parser import HtmlParser
from ctxstream.formats.xml.entities import BREAK
from ctxstream.formats.xml.parts import Part, local_name, text_part
from ctxstream.formats.xml.scanning import Start

_ROOTS = frozenset({"rss", "RDF", "feed", "channel", "item", "entry", "kml"})
_FIELDS = frozenset({"content", "description", "encoded", "subtitle", "summary", "title"})
_SIGN_OF_HTML = re.compile(r"</\w++>|<(?:a|br|div|hr|img|li|p)[\s/>]|&#?\w++;", re.IGNORECASE)


def may_hold_html(element: Start, root: str) -> bool:
    for name, value in element.attributes:
        if name == "type" and value in ("html", "text/html", "text", "text/plain"):
            return value.endswith("html")
    return local_name(element.name) in _FIELDS and local_name(root) in _ROOTS


def visible_parts(text: str, line: int) -> Iterator[Part]:
    """Text with no sign of HTML stays as it is, since it may well say `List<String>`."""
    if not _SIGN_OF_HTML.search(text):
        yield text_part(text, line)
        return
    source = text.encode()
    parser = HtmlParser(len(source))
    passages = list(parser.feed(source))
    with suppress(BadContent):  # feeds shorten an article at any byte, even within a tag
        for passage in parser.close():
            passages.append(passage)
    for passage in passages:
        shown = passage.content.replace("\n", BREAK) + BREAK
        first, last = line + (passage.line or 1) - 1, line + (passage.end_line or 1) - 1
        yield Part(first, last, shown, shown + "\n")
