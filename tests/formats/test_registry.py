"""Each entry of the format registry is sound, and every way in offers the same formats."""

import re
import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name

import pytest

from ctxstream.cli import main
from ctxstream.formats.protocol import ParserSetup
from ctxstream.formats.registry import FORMATS, choose_spec
from ctxstream.request.options import FileOptions
from ctxstream.tools.arguments import IngestArguments

STREAMED = {name: entry for name, entry in FORMATS.items() if entry.kind == "streamed"}
each_format = pytest.mark.parametrize("name", FORMATS)


def chosen(name, content_type=None):
    return choose_spec(
        name, format=None, content_type=content_type, encoding=None, errors="strict"
    ).format


@each_format
def test_each_extension_and_media_type_chooses_the_format_that_claims_it(name):
    """One that two formats claim fails for one of them."""
    for extension in FORMATS[name].extensions:
        assert chosen(f"a.{extension}") == name
    for media_type in FORMATS[name].media_types:
        assert chosen("a", re.sub(r"^\+", "application/any+", media_type)) == name


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - STREAMED.keys()))
def test_the_reader_loads(name):
    assert callable(resolve_name(FORMATS[name].parser))


@pytest.mark.parametrize("name", STREAMED)
def test_the_parser_loads_and_reads_by_line_only_if_the_format_resumes(name):
    parser = resolve_name(FORMATS[name].parser)(ParserSetup(7, 1000, 10))

    assert parser.held_bytes == 0
    assert all(hasattr(parser, method) for method in ("feed", "close", "salvage"))
    by_line = all(hasattr(parser, each) for each in ("line", "consumed_bytes", "has_waiting_line"))
    assert by_line == (FORMATS[name].appends or FORMATS[name].is_code)
    assert not by_line or parser.line == 7


@each_format
def test_the_docs_have_a_row_for_the_format(name):
    page = Path(__file__).parents[2] / "docs" / "formats.md"

    assert f"\n| `{name}` |" in page.read_text("utf-8")


def test_http_mcp_and_the_cli_offer_the_formats_of_the_registry():
    for model in (FileOptions, IngestArguments):
        assert model.model_json_schema()["properties"]["format"]["anyOf"][0]["enum"] == [*FORMATS]
    [flag] = [each for each in main.commands["sift"].params if each.name == "format"]
    assert [*flag.type.choices] == [*FORMATS]


def test_importing_the_registry_loads_no_parser():
    code = "import sys, ctxstream.formats.registry; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()

    parsers = {entry.parser.partition(":")[0] for entry in FORMATS.values()}
    assert not {"numpy", "pydantic", *parsers} & set(loaded)


def test_a_server_has_every_parser_before_its_first_request_and_no_native_reader(db):
    code = """
import asyncio, sys
from ctxstream.api.process.server import running
from ctxstream.settings import Settings

async def main():
    async with running(Settings(server={"port": 0}, store={"db": sys.argv[1]})):
        print(*sys.modules)

asyncio.run(main())
"""
    loaded = subprocess.check_output([sys.executable, "-c", code, db], text=True).split()

    assert {entry.parser.partition(":")[0] for entry in STREAMED.values()} <= set(loaded)
    assert not {"pypdfium2", "python_calamine", "lxml"} & set(loaded)
