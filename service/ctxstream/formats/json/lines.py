"""JSON lines: each line of JSON becomes `key: value` text, and any other line stays as it is."""

from collections.abc import Iterator

from ctxstream.errors import TooLarge
from ctxstream.formats.json import journal
from ctxstream.formats.json.records import tagged_records
from ctxstream.formats.protocol import LineParser, ParserSetup
from ctxstream.formats.text.boundaries import TARGET_BYTES
from ctxstream.formats.text.data_uris import FilteredLineParser
from ctxstream.formats.text.tagged import cut_tagged
from ctxstream.model.passage import Passage


def new_parser(setup: ParserSetup) -> LineParser:
    return FilteredLineParser(JsonLinesParser(setup.first_line, setup.max_string_bytes))


class JsonLinesParser:
    """Packs short lines into one passage. A line is held until it ends."""

    def __init__(self, line: int, max_line_bytes: int) -> None:
        self.line = line
        self.consumed_bytes = 0
        self._max_line_bytes = max_line_bytes
        self._pack_bytes = min(TARGET_BYTES, max_line_bytes)
        self._lines = b""
        self._unfinished = bytearray()

    @property
    def held_bytes(self) -> int:
        return len(self._lines) + len(self._unfinished)

    @property
    def has_waiting_line(self) -> bool:
        return bool(self._lines)

    def feed(self, data: bytes) -> Iterator[Passage]:
        if end := data.rfind(b"\n") + 1:
            self._lines += self._unfinished + data[:end]
            self._unfinished.clear()
        self._unfinished += data[end:]
        yield from self._pack(keep_bytes=self._pack_bytes)
        if len(self._unfinished) > self._max_line_bytes:
            yield from self.salvage()
            raise self._too_long()

    def close(self) -> Iterator[Passage]:
        self._lines += self._unfinished
        self._unfinished.clear()
        return self.salvage()

    def salvage(self) -> Iterator[Passage]:
        """Yield the complete lines. Reading may go on afterwards."""
        return self._pack(keep_bytes=0)

    def _pack(self, keep_bytes: int) -> Iterator[Passage]:
        data, start = self._lines, 0
        is_journal = len(data) > keep_bytes and journal.may_have_bytes(data)
        try:
            while len(data) - start > keep_bytes:
                end = _end_of_pack(data, start, self._pack_bytes)
                pack = data[start:end]
                if pack.isspace() and len(pack) <= self._max_line_bytes:
                    self.line += pack.count(b"\n")
                    start = end
                    continue
                lines = pack.split(b"\n")
                if len(lines[0]) > self._max_line_bytes:
                    raise self._too_long()
                if is_journal:
                    lines = [journal.decoded_line(line) for line in lines]
                yield from cut_tagged(tagged_records(lines), self.line)
                self.line += len(lines) - 1
                start = end
        finally:
            self._lines = data[start:]
            self.consumed_bytes += start

    def _too_long(self) -> TooLarge:
        return TooLarge(
            "too_large",
            f"Line {self.line} is longer than {self._max_line_bytes} bytes. "
            "Send one record a line, or use format=json or format=text.",
        )


def _end_of_pack(data: bytes, start: int, pack_bytes: int) -> int:
    if len(data) - start <= pack_bytes:
        return len(data)
    return (
        data.rfind(b"\n", start, start + pack_bytes) + 1 or data.find(b"\n", start) + 1 or len(data)
    )
