"""Writes small PDFs by hand. All text is 10 point Courier: 6 points a character, 12 a line."""

from typing import NamedTuple

TOP, LEADING = 750, 12
IMAGE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"


class Text(NamedTuple):
    """Lines, of which the first has its baseline at `y` points above the foot of the page."""

    text: str
    x: float = 50
    y: float = TOP


class Page:
    """Draws its parts in order: each a `Text` or PDF operators. `entries` go in its dictionary."""

    def __init__(self, *parts, entries=""):
        self.parts, self.entries = parts, entries


class Bookmark(NamedTuple):
    title: str
    page: int | None
    level: int = 1
    line: int | None = None
    """The line that it points at, from 1. Without one it points at the whole page."""
    entries: str = ""
    """PDF syntax that adds to or overrides its dictionary."""


SCAN = Page(IMAGE)


def pdf_of(pages, bookmarks=(), catalog=""):
    """A page is its text or a `Page`. `catalog` is PDF syntax to add to that dictionary."""
    pages = [Page(Text(page)) if isinstance(page, str) else page for page in pages]
    texts = [part.text for page in pages for part in page.parts if isinstance(part, Text)]
    unusual = sorted({each for text in texts for each in text if not each.isascii()})
    codes = {ord(each): code for code, each in enumerate(unusual, 128)}
    kids = " ".join(f"{page_object(n + 1)} 0 R" for n in range(len(pages)))
    outline = page_object(len(pages) + 1)
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R /Outlines {outline} 0 R {catalog} >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /ToUnicode 4 0 R /Encoding"
        f" << /BaseEncoding /WinAnsiEncoding /Differences [128 {'/x ' * len(codes)}] >> >>",
        _stream(_to_unicode(codes)),
    ]
    for page in pages:
        objects.append(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font"
            f" << /F 3 0 R >> >> /Contents {len(objects) + 2} 0 R {page.entries} >>"
        )
        objects.append(_stream("\n".join(_operators(part, codes) for part in page.parts)))
    return _file_of(objects + _outline([Bookmark(*each) for each in bookmarks], outline))


def page_object(page):
    """The number of a page's object. That of the page after the last is the outline's."""
    return 3 + 2 * page


def string_of(text):
    return f"<FEFF{text.encode('utf-16-be').hex()}>"


def _operators(part, codes):
    if not isinstance(part, Text):
        return part
    lines = [line.translate(codes).encode("latin-1").hex() for line in part.text.split("\n")]
    shown = " T* ".join(f"<{line}> Tj" for line in lines)
    return f"BT /F 10 Tf {LEADING} TL {part.x} {part.y} Td {shown} ET"


def _to_unicode(codes):
    pairs = [f"<{code:x}> <{chr(each).encode('utf-16-be').hex()}>" for each, code in codes.items()]
    return (
        "begincmap 1 begincodespacerange <00> <ff> endcodespacerange"
        f" {len(pairs)} beginbfchar {' '.join(pairs)} endbfchar endcmap"
    )


def _outline(bookmarks, root):
    entries = [""] * (len(bookmarks) + 1)
    open_items = [0]
    for index, mark in enumerate(bookmarks, 1):
        is_first_child = mark.level >= len(open_items)
        before = open_items[-1] if is_first_child else open_items[mark.level]
        entries[before] = (
            f"/{'First' if is_first_child else 'Next'} {root + index} 0 R " + (entries[before])
        )
        open_items[mark.level :] = [index]
        view = f"/XYZ 50 {TOP + 10 - LEADING * (mark.line - 1)} 0" if mark.line else "/Fit"
        destination = f"/Dest [{page_object(mark.page)} 0 R {view}]" if mark.page else ""
        entries[index] = f"/Title {string_of(mark.title)} {destination} {mark.entries}"
    return [f"<< {each} >>" for each in entries]


def _stream(content):
    return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"


def _file_of(objects):
    data, table = bytearray(b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n"), "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(data):010} 00000 n \n"
        data += f"{number} 0 obj\n{body}\nendobj\n".encode("latin-1")
    size = len(objects) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R >>\nstartxref\n{len(data)}\n%%EOF\n"
    return bytes(data) + f"xref\n0 {size}\n{table}{end}".encode()
