"""The text of a code cell's outputs, as Jupyter shows it."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from ctxstream.errors import CtxstreamError
from ctxstream.formats.notebook.document import JsonObject, joined, objects_in
from ctxstream.formats.passage_text import readable, without_surrogates
from ctxstream.formats.protocol import WholeFile
from ctxstream.model.file import FileSpec
from ctxstream.text.escapes import without_terminal_codes

_WIDGET = "application/vnd.jupyter.widget-view+json"
_PLACEHOLDER = re.compile(
    r"<(?:Figure size [^<>]*|[\w.]+ object|[\w.]+ [^\n]*?\bat 0x[0-9a-fA-F]+)>"
    r"|[Pp]lot without title"
)
"""The plain text of an object that has none, such as `<IPython.core.display.HTML object>`."""
_MEDIA_TYPES_OF_VERSION_3 = {
    "text": "text/plain",
    "html": "text/html",
    "markdown": "text/markdown",
    "latex": "text/latex",
}


def output_texts(file: WholeFile, cell: JsonObject) -> Iterator[str]:
    for stream, outputs in groupby(objects_in(cell.get("outputs")), _stream_name):
        if stream:  # it is saved in the pieces in which it was flushed
            yield _as_on_terminal("".join(joined(output.get("text")) for output in outputs))
        else:
            yield from (_text(file, output) for output in outputs)


def _stream_name(output: JsonObject) -> object:
    is_stream = output.get("output_type") == "stream"
    return is_stream and (output.get("name") or output.get("stream") or "stdout")


def _text(file: WholeFile, output: JsonObject) -> str:
    if output.get("output_type") in ("error", "pyerr"):
        return _error_text(output)
    data = output.get("data")
    if not isinstance(data, dict):
        data = {type: output.get(key) for key, type in _MEDIA_TYPES_OF_VERSION_3.items()}
    if _WIDGET in data:
        return ""
    plain = _as_on_terminal(joined(data.get("text/plain")))
    if plain.strip() and not _PLACEHOLDER.fullmatch(plain.strip()):
        return plain
    return (
        joined(data.get("text/markdown"))
        or _visible_text(file, joined(data.get("text/html")))
        or joined(data.get("text/latex"))
        or readable(data.get("application/json") or "")
    )


def _error_text(output: JsonObject) -> str:
    traceback = _as_on_terminal(joined(output.get("traceback"), "\n"))
    name, value = joined(output.get("ename")), _as_on_terminal(joined(output.get("evalue")))
    if traceback and (value or name).strip() in traceback:
        return traceback
    return f"{traceback}\n{name}: {value}".strip().strip(":")


def _visible_text(file: WholeFile, html: str) -> str:
    if not html:
        return ""
    texts = []
    data = io.BytesIO(without_surrogates(html).encode())
    with suppress(CtxstreamError):  # a tag that is never closed hides the rest in a browser too
        for passage in file.read_part(data, FileSpec("html")):
            texts.append(passage.content)
    return "\n".join(texts)


def _as_on_terminal(text: str) -> str:
    """Without colours, and with only the last state of each line that a progress bar redraws."""
    text = without_terminal_codes(text)
    if "\r" not in text and "\b" not in text:
        return text
    return "\n".join(map(_last_state, text.split("\n")))


def _last_state(line: str) -> str:
    state = next((part for part in reversed(line.split("\r")) if part.strip(" \b")), "")
    kept: list[str] = []
    for character in state:
        if character == "\b":
            del kept[-1:]
        else:
            kept.append(character)
    return "".join(kept)
