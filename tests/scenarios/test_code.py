"""Source files through the server."""

import io
import zipfile

import pytest

from ctxstream.formats.code import parser
from tests.api_calls import chunk

SOURCE = """\
import os
  \t
# Holds jobs.
class Queue:
    def put(self, job):\x20\x20
        def check():
            return job.weight
    \x20
        return check


    @property
    def size(self):
        return job.count
"""


def rows(entries):
    return [
        (each["depth"], each["title"], each["location"]["line"], each["location"]["end_line"])
        for each in entries
    ]


async def test_a_hit_has_its_definition_and_the_outline_lists_them_all(api):
    assert (await api.store(SOURCE, "a.py"))["format"] == "python"

    [hit] = await api.all_hits("weight")

    assert (hit["title"], hit["location"]["trail"]) == ("check", ["Queue", "put"])
    entries = [(1, "Queue", 3, 14), (2, "put", 5, 9), (3, "check", 6, 7), (2, "size", 12, 14)]
    assert rows(await api.outline("a.py", depth=3, limit=1)) == entries
    assert rows(await api.outline("a.py", depth=1)) == entries[:1]


async def test_any_lines_read_as_they_are_in_the_file(api):
    await api.store(SOURCE, "a.py")
    lines = SOURCE.splitlines()

    for first in range(1, len(lines) + 1):
        for last in {first, min(first + 3, len(lines))}:
            text = (await api.read("a.py", lines=f"{first}-{last}")).ok["text"]
            assert text == "\n".join(lines[first - 1 : last])


async def test_by_line_an_indented_line_is_a_hit_of_its_own(api):
    await api.store(SOURCE, "a.py")
    lines = SOURCE.splitlines()

    hits = await api.all_hits("job", by="line", order="oldest", context_lines=1)

    assert [(hit["location"]["line"], hit["location"]["end_line"]) for hit in hits] == [
        (number, number) for number in (3, 5, 7, 14)
    ]
    assert (hits[2]["before"], hits[2]["snippet"]) == ([lines[5]], lines[6])
    assert await api.all_hits("+put +weight", by="line") == []


async def test_pieces_give_the_same_outline(api):
    await api.store(SOURCE, "whole.py")
    pieces = [chunk(0, SOURCE[:50]), chunk(1, SOURCE[50:], is_last=True)]

    assert (await api.post(pieces, "a.py", format="auto")).ok["state"] == "complete"

    assert await api.outline("a.py") == await api.outline("whole.py")


@pytest.mark.parametrize("options", [{}, {"format": "text"}])
async def test_text_is_appended_to_code(api, options):
    await api.store(SOURCE, "a.py")

    await api.store("extra = 1\n", "a.py", append=True, **options)

    assert (await api.read("a.py")).ok["text"] == SOURCE + "extra = 1"
    assert len(await api.outline("a.py")) == 3
    assert (await api.store("a = 1\n", "new.py", append=True, **options))["format"] == "text"


async def test_an_upload_that_broke_off_resumes_between_definitions(api, monkeypatch):
    monkeypatch.setattr(parser, "WINDOW_BYTES", 20_000)
    data = "".join(f"func F{n}() {{\n{' work();' * 40}\n}}\n" for n in range(150)).encode()
    async with api.open_put("a.go") as upload:
        await upload.send(data[:30_000])
        await api.until("a.go", resume_offset=data.rindex(b"func", 0, 17_503))
        upload.drop()
    offset = (await api.until("a.go", state="partial"))["resume_offset"]

    assert (await api.patch(offset, data[offset:], "a.go")).ok["state"] == "complete"

    assert rows(await api.outline("a.go")) == [
        (1, f"F{n}", 3 * n + 1, 3 * n + 3) for n in range(150)
    ]


async def test_a_bad_byte_is_named_and_what_is_before_it_stays(api):
    data = "def first():\n    pass\n# café\n".encode("cp1252")

    assert (await api.put(data, "a.py")).error == (422, "bad_encoding")

    assert rows(await api.outline("a.py")) == [(1, "first", 1, 2)]
    await api.store(data, "a.py", encoding="windows-1252")
    assert (await api.read("a.py", lines="3")).ok["text"] == "# café"


async def test_other_files_with_the_names_of_code_are_read_as_what_they_are(api):
    qt = '<?xml version="1.0"?>\n<TS version="2.1"></TS>\n'
    page = await api.store("<h1>Hi</h1>", "Node.js", headers={"Content-Type": "text/html"})

    assert (page["format"], (await api.store(qt, "de.ts"))["format"]) == ("html", "text")
    assert (await api.put(b"G@\0\x10\0\0\xb0\r" * 99, "film.ts")).error == (415, "binary_file")


async def test_a_member_of_an_archive_is_split_too(api):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr("src/a.py", SOURCE)
    await api.store(data.getvalue(), "a.zip")

    [hit] = await api.all_hits("count")

    assert (hit["title"], hit["location"]["trail"]) == ("size", ["src/a.py", "Queue"])
    assert [each["title"] for each in await api.outline("a.zip")] == ["src/a.py", "Queue"]
