"""A file's bytes, as they arrive, to passages."""

from collections.abc import Iterator
from dataclasses import replace

from ctxstream.formats.binary import HEAD_BYTES, refuse_known_binary, refuse_zero_bytes
from ctxstream.formats.csv.parser import CsvParser
from ctxstream.formats.decoding import Decoder, encoding_name
from ctxstream.formats.figma.error_reply import may_be_error_reply, refuse_error_reply
from ctxstream.formats.html.parser import HtmlParser
from ctxstream.formats.json.document import JsonParser
from ctxstream.formats.json.lines import JsonLinesParser
from ctxstream.formats.markdown.parser import MarkdownParser
from ctxstream.formats.parser import Parser
from ctxstream.formats.text.parser import TextParser
from ctxstream.model.file import Checkpoint, FileSpec
from ctxstream.model.passage import Passage

_BEGINNING = Checkpoint()


class FileReader:
    """Refuses binary files and Figma's error replies, decodes, and runs the format's parser.

    Exhaust each iterator before the next call. On bad input, one yields what came before the fault
    and then raises. `start` continues a `text` or `jsonl` document. `is_format_guessed` says that
    nobody asked for `text`, so that the file may be JSON under a name that tells nothing.
    """

    def __init__(
        self,
        spec: FileSpec,
        *,
        max_string_bytes: int,
        max_depth: int,
        start: Checkpoint = _BEGINNING,
        is_format_guessed: bool = False,
    ) -> None:
        self._spec = replace(spec, encoding=encoding_name(spec.encoding))
        self._start = start
        self._head = b""
        self._may_be_error_reply = spec.format in ("json", "figma") or (
            spec.format == "text" and is_format_guessed
        )
        self._decoder: Decoder | None = None
        self._parser = _parser_for(spec, start.line, max_string_bytes, max_depth)
        self._by_line = (
            self._parser if isinstance(self._parser, TextParser | JsonLinesParser) else None
        )

    def feed(self, data: bytes) -> Iterator[Passage]:
        if self._may_be_error_reply:
            self._may_be_error_reply = may_be_error_reply(self._head + data, self._spec.encoding)
        is_short = self._decoder is None and len(self._head) + len(data) < HEAD_BYTES
        if is_short or self._may_be_error_reply:
            self._head += data
        else:
            yield from self._read(data)

    def check_head(self) -> None:
        """Refuse a binary file now, where `feed` waits for more of it to say which kind it is."""
        self._refuse_binary(self._head[:HEAD_BYTES])

    def flush(self) -> Iterator[Passage]:
        """Give up the complete lines that are held, in `text` and `jsonl`."""
        if self.has_waiting_line:
            yield from self._read(b"")
            yield from self._parser.salvage()

    def close(self) -> Iterator[Passage]:
        if self._may_be_error_reply:
            refuse_error_reply(self._head, self._spec.encoding)
        yield from self._read(b"", final=True)
        yield from self._parser.close()

    @property
    def may_refuse_file(self) -> bool:
        """Whether what has come so far may be an error reply, so that nothing should be written."""
        return self._may_be_error_reply

    @property
    def has_waiting_line(self) -> bool:
        if self._by_line is None or self._may_be_error_reply:
            return False
        return b"\n" in self._head or self._by_line.has_waiting_line

    @property
    def checkpoint(self) -> Checkpoint | None:
        """Where to resume, or None if only the beginning will do."""
        if self._by_line is None or self._spec.encoding != "utf-8":
            return None
        if self._decoder is None:
            return self._start
        if self._decoder.encoding != "utf-8":
            return None
        given_bytes = self._decoder.mark_bytes + self._by_line.given_bytes
        return Checkpoint(self._start.offset + given_bytes, self._by_line.line)

    @property
    def line(self) -> int:
        """After `close`, the line that a next byte would be on."""
        return self._decoder.line if self._decoder else self._start.line

    @property
    def held_bytes(self) -> int:
        return len(self._head) + self._parser.held_bytes

    def _read(self, data: bytes, *, final: bool = False) -> Iterator[Passage]:
        if self._decoder is None:
            data, self._head = self._head + data, b""
            self._decoder = self._open(data[:HEAD_BYTES])
        yield from self._parser.feed(self._decoder.decode(data, final=final))
        if self._decoder.fault:
            yield from self._parser.salvage()
            raise self._decoder.fault

    def _open(self, head: bytes) -> Decoder:
        self._refuse_binary(head)
        return Decoder(self._spec, head, self._start.line, keep_offsets=self._by_line is not None)

    def _refuse_binary(self, head: bytes) -> None:
        refuse_known_binary(head)
        if self._start.offset == 0:  # a log may be resumed anywhere, also at damage
            refuse_zero_bytes(head, self._spec.encoding)


def _parser_for(spec: FileSpec, line: int, max_string_bytes: int, max_depth: int) -> Parser:
    match spec.format:
        case "text":
            return TextParser(line)
        case "jsonl":
            return JsonLinesParser(line, max_string_bytes)
        case "json" | "figma":
            return JsonParser(max_string_bytes, max_depth, expect_figma=spec.format == "figma")
        case "markdown":
            return MarkdownParser()
        case "csv":
            return CsvParser(max_string_bytes)
        case "html":
            return HtmlParser(max_string_bytes)
