"""Which format a file is read as, by its name and its first bytes."""

import gzip

import pytest

from ctxstream.formats.reader import FileReader
from ctxstream.formats.registry import choose_spec
from ctxstream.model.file import Checkpoint
from tests.formats.archives.building import PNG, tar_of, zip_of
from tests.formats.pdf.building import pdf_of
from tests.formats.reading import attempt, attempt_whole, contents, new_reader

PDF = pdf_of(["walrus"])
XML = b'<?xml version="1.0"?>\n<a>walrus</a>'
WHOLE = "a file to spool"


def fed(data, name, step, **given):
    defaults = {"format": None, "content_type": None, "encoding": None, "errors": "strict"}
    reader = FileReader(choose_spec(name, **defaults | given), max_string_bytes=9999, max_depth=9)
    passages = [p for at in range(0, len(data), step) for p in reader.feed(data[at : at + step])]
    return reader, [*passages, *reader.close()]


@pytest.mark.parametrize("step", [1, 65536])
@pytest.mark.parametrize(
    ("name", "data", "format"),
    [
        ("upload", PDF, WHOLE),
        ("a.txt", PDF, WHOLE),
        ("a.json", zip_of({"a": "b"}), WHOLE),
        ("upload", tar_of({"a": "b"}), WHOLE),
        ("a.log", gzip.compress(b"up", mtime=0), WHOLE),
        ("a.pdf", b"", WHOLE),
        ("upload", b"From: a@example.com\nTo: b@example.com\nSubject: c\n\nd", WHOLE),
        ("upload", b'{\n "cells": [\n  {\n   "cell_type": "code"', WHOLE),
        ("upload", XML, "xml"),
        ("download.bin", XML, "xml"),
        ("upload", b"WEBVTT\n\n00:01.000 --> 00:02.000\nhi\n", "subtitles"),
        ("upload", b"1\r\n00:00:01,000 --> 00:00:02,000\r\nhi\r\n", "subtitles"),
        ("a.txt", XML, "text"),
        ("page.php", XML, "text"),
        ("a.patch", b"From 1f46 Mon Sep 17 00:00:00 2001\nFrom: a\n", "text"),
        ("upload", b"Subject: walruses\nThey have tusks.\n", "text"),
        ("upload", b"Date: 2024-01-02\nFrom: Ada\nTo: Bob\nAgenda: quokka\n", "text"),
        ("upload", b"Received: 5 packets\nerror: disk full\n", "text"),
        ("upload", b"Received: from a.example.com (a [10.0.0.1])\n\tby b.example.com", WHOLE),
        ("a.pdf", b"x \x12 y\x13\n", "text"),
        ("upload", b"<html><p>walrus", "text"),
        ("a.pdf", b"The text that was taken from it.\n\f", "text"),
        ("a.xml", b"only a note", "text"),
        ("a.xls", b"<html><table><tr><td>walrus", "html"),
        ("a.xls", "name\tpool\nWally\tnorth\n".encode("utf-16"), "csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_name_and_first_bytes_choose_the_format(name, data, format, step):
    reader, _ = fed(data, name, step)

    assert (WHOLE if reader.needs_whole_file else reader.format) == format


def test_a_format_that_was_given_is_kept():
    assert fed(XML, "upload", 99, format="text")[0].format == "text"
    assert "leave out format" in attempt(PDF, "text")[1].message
    assert attempt_whole("a note", format="pdf")[2].code == "bad_document"


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.xlsx", "a.xls", "a.epub", "a.zip", "a.tar"])
def test_what_only_has_the_name_of_a_format_is_refused(name):
    assert attempt_whole(bytes(range(256)) * 9, name)[2].code == "bad_document"
    assert attempt_whole(b"", name)[2].code == "bad_document"
    assert "an image" in attempt_whole(PNG, name)[2].message


@pytest.mark.parametrize("step", [1, 5000])
@pytest.mark.parametrize(
    ("name", "source", "encoding"),
    [
        ("a.html", '<meta charset="gbk"><p>库存', "gbk"),
        ("a.html", "<META http-equiv=Content-Type content='text/html;charset=sjis'>在庫", "cp932"),
        ("a.html", f"<script>{' ' * 2000}</script><meta charset=koi8-r>морж", "koi8-r"),
        ("a.html", '<!-- <meta charset="gbk"> --><p>库存', "utf-8"),
        ("a.html", '<meta charset="gbk"><p>库存', "utf-8-sig"),
        ("a.html", '<meta charset="utf-16"><p>库存', "utf-8"),
        ("a.html", '<meta charset="klingon"><p>库存', "utf-8"),
        ("a.xml", '<?xml version="1.0" encoding="GB2312"?><a>库存</a>', "gbk"),
        ("upload", '<?xml version="1.0" encoding="ISO-8859-1"?><a>crêpe</a>', "latin-1"),
        ("a.xml", '<?xml version="1.0"?><a><meta charset="gbk"/>库存</a>', "utf-8"),
    ],
    ids=lambda value: value[:30],
)
def test_a_file_declares_its_encoding(name, source, encoding, step):
    word = source.removesuffix("</a>").rpartition(">")[2]

    assert word in fed(source.encode(encoding), name, step)[1][0].content


def test_a_given_encoding_overrides_the_declared_one():
    data = '<meta charset="gbk"><p>库存'.encode()

    for given in ({"encoding": "utf-8"}, {"content_type": "text/html; charset=utf-8"}):
        assert fed(data, "a.html", 99, **given)[1][0].content == "库存"


@pytest.mark.parametrize("step", [1, 7, 65536])
@pytest.mark.parametrize("format", ["text", "jsonl"])
@pytest.mark.parametrize("zeros", [8, 511, 3000])
def test_a_log_starts_after_the_hole_that_rotation_left(format, zeros, step):
    assert contents(bytes(zeros) + b"queue drained\n", format, step=step) == ["queue drained"]


def test_a_hole_is_not_held_and_counts_in_offsets():
    reader = new_reader("text")
    for _ in range(50):
        assert list(reader.feed(bytes(65536))) == []
    assert reader.held_bytes == 0
    list(reader.feed(b"one\ntw"))

    assert [passage.line for passage in reader.flush()] == [1]
    assert reader.checkpoint == Checkpoint(50 * 65536 + 4, 2)


@pytest.mark.parametrize("rest", [b"", b"\1CD001\1\0\0\0", PNG])
def test_zeros_before_a_binary_file_do_not_make_it_a_log(rest):
    assert attempt(bytes(32768) + rest, "text")[1].code == "binary_file"
