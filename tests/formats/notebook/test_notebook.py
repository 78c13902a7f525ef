import base64
import json
import random

import pytest

from tests.formats.reading import attempt_whole, read_whole
from tests.programs import needs, run

PICTURE = base64.b64encode(random.Random(1).randbytes(6000)).decode()


def notebook(*cells):
    whole = {"cells": cells, "metadata": {"widgets": {"state": "unseen"}}, "nbformat": 4}
    return json.dumps(whole, indent=1, ensure_ascii=False)


def markdown(source, **fields):
    return {"cell_type": "markdown", "source": source.splitlines(keepends=True), **fields}


def code(source, *outputs):
    return {"cell_type": "code", "source": source, "outputs": outputs, "execution_count": 1}


def stream(text, name="stdout"):
    return {"output_type": "stream", "name": name, "text": text}


def shown(plain, **others):
    data = {key.replace("_", "/"): value for key, value in others.items()}
    return {"output_type": "display_data", "data": {"text/plain": plain, **data}}


def cells_of(source, **options):
    return [(p.cell, p.title, p.content) for p in read_whole(source, "a.ipynb", **options)]


def test_headings_make_a_trail_across_cells():
    source = notebook(
        markdown("# The *study*\nAims."),
        code(""),
        markdown("```\n# fenced and never closed"),
        markdown("Before.\n\nData\n----"),
        markdown("### Cleaning"),
        code("# a comment\nx = 1"),
        markdown("## Results"),
    )
    assert cells_of(source) == [
        (1, "The study", "# The *study*\nAims."),
        (3, "The study", "```\n# fenced and never closed"),
        (4, "The study", "Before."),
        (4, "The study > Data", "Data\n----"),
        (5, "The study > Data > Cleaning", "### Cleaning"),
        (6, "The study > Data > Cleaning", "# a comment\nx = 1"),
        (7, "The study > Results", "## Results"),
    ]
    outline = [(p.heading, p.line) for p in read_whole(source, "a.ipynb") if p.heading]
    assert outline[2:] == [([3, "Cleaning"], None), ([2, "Results"], None)]


def failure(*traceback):
    return {"output_type": "error", "ename": "KeyError", "evalue": "'x'", "traceback": traceback}


@pytest.mark.parametrize(
    ("outputs", "text"),
    [
        ([stream(["one\r\n", "tw"]), stream("o\n"), stream("bad", "stderr")], "one\ntwo\nbad"),
        ([stream("\r 10%|#"), stream("\r100%|###\r\x1b[K\ndone")], "100%|###\ndone"),
        ([stream("step 1/2\b\b\b2/2")], "step 2/2"),
        ([failure("\x1b[0;31mCell 1\x1b[0m", "KeyError: 'x'")], "Cell 1\nKeyError: 'x'"),
        ([failure()], "KeyError: 'x'"),
        ([shown(["   a\n", "0  1"], text_html="<table>unseen</table>")], "   a\n0  1"),
        ([shown(None, text_html="<style>p{}</style><h1>Fit &amp; score</h1>")], "Fit & score"),
        ([shown("<IPython.core.display.HTML object>", text_html="<p>Hi</p><!-- open")], "Hi"),
        ([shown("<IPython.core.display.Markdown object>", text_markdown="**Hi**")], "**Hi**"),
        ([shown("<Styler at 0x7f00>", text_html="<td>a</td><td>b</td>")], "a b"),
        ([shown("<IPython.core.display.JSON object>", application_json={"a": 1})], "{a: 1}"),
        ([shown("<Figure size 640x480 with 1 Axes>", image_png=PICTURE)], ""),
        ([shown("IntSlider()", **{"application/vnd.jupyter.widget-view+json": {}})], ""),
        ([None, {"output_type": "stream", "text": 5.5}, {"data": []}], ""),
    ],
)
def test_outputs_follow_their_source_as_text(outputs, text):
    assert cells_of(notebook(code("run()", *outputs))) == [(1, "", f"run()\n{text}".rstrip())]


def test_pictures_are_left_out():
    uri = f"data:image/png;base64,{PICTURE}"
    source = notebook(
        markdown(f"# Plan ![logo]({uri})\nText.", attachments={"a.png": {"image/png": PICTURE}}),
        code(f'show("{uri}")', stream(uri), shown(None, text_html=f'<img src="{uri}">')),
    )
    cells = cells_of(source)
    assert [title for _, title, _ in cells] == ["Plan logo", "Plan logo"]
    assert PICTURE[:12] not in str(cells) and len(str(cells)) < 300


def test_a_long_output_stays_in_its_cell():
    cells = cells_of(notebook(code("a"), code("b", stream("a line of a log\n" * 30_000))))
    assert {cell for cell, _, _ in cells[1:]} == {2}
    assert sum(content.count("a line of a log") for _, _, content in cells) == 30_000


def test_version_3_is_read():
    outputs = [
        {"output_type": "stream", "stream": "stdout", "text": ["hi\n"]},
        {"output_type": "pyout", "text": ["2"], "png": PICTURE},
    ]
    cells = [
        {"cell_type": "heading", "level": 2, "source": ["Sums"]},
        {"cell_type": "code", "input": ["a = 1", "a + 1"], "outputs": outputs},
    ]
    assert cells_of(json.dumps({"nbformat": 3, "worksheets": [{"cells": cells}]})) == [
        (1, "Sums", "## Sums"),
        (2, "Sums", "a = 1\na + 1\nhi\n2"),
    ]


@pytest.mark.parametrize(
    ("codec", "options"),
    [
        ("utf-8-sig", {}),
        ("utf-16", {}),
        ("cp1252", {"encoding": "windows-1252"}),
    ],
)
def test_a_notebook_is_decoded_as_other_text(codec, options):
    data = notebook(markdown("# Zürich\r\nLake")).replace("\n", "\r\n").encode(codec)
    assert cells_of(data, **options) == [(1, "Zürich", "# Zürich\nLake")]


def test_what_does_not_decode_is_placed_or_replaced():
    data = notebook(code("Zürich")).encode("cp1252")
    _, _, error = attempt_whole(data, "a.ipynb")
    assert (error.code, error.message[:7]) == ("bad_encoding", "Line 5,")
    assert cells_of(data, errors="replace") == [(1, "", "Z\ufffdrich")]
    halved = notebook(markdown("# HALF")).replace("HALF", "\\ud83d")
    assert cells_of(halved) == [(1, "\ufffd", "# \ufffd")]


@pytest.mark.parametrize(
    ("source", "cause", "way_out"),
    [
        ('{\n"cells": [\n<<<<<<< HEAD\n', "line 3, column 1", "format=text"),
        (notebook(code("a long line"))[:60], "line 5", "format=text"),
        ("", "line 1", "format=text"),
        ("[" * 100_000, "nested too deeply", "format=text"),
        ('{"name": "x"}', 'no list of "cells"', "format=json"),
        ('{"cells": [1]}', 'cell 1 has no "cell_type"', "format=json"),
    ],
    ids=range(6),
)
def test_what_is_no_notebook_is_refused_with_a_way_out(source, cause, way_out):
    passages, _, error = attempt_whole(source, "a.ipynb")
    assert (passages, error.code) == ([], "bad_document")
    assert cause in error.message and way_out in error.message


@needs("pandoc")
def test_a_notebook_that_pandoc_wrote():
    source = "# Tides\n\nHigh at noon.\n\n```code\nprint(height)\n```\n\n## Moon\n"
    assert cells_of(run("pandoc", "-f", "markdown", "-t", "ipynb", input=source.encode())) == [
        (1, "Tides", "# Tides\n\nHigh at noon."),
        (2, "Tides", "print(height)"),
        (3, "Tides > Moon", "## Moon"),
    ]


def test_a_stretch_of_zero_bytes_is_damage():
    source = '{"cells": [{"cell_type": "raw", "source": "' + "a " * 300 + '\0\0\0b"}]}'

    assert "line 1 has zero bytes" in attempt_whole(source, "a.ipynb")[2].message
