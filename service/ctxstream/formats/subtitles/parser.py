"""Subtitles: the spoken text as running text, with the time of each passage."""

from collections.abc import Iterable, Iterator

from ctxstream.errors import TooLarge
from ctxstream.formats.protocol import Parser, ParserSetup
from ctxstream.formats.subtitles.cues import Cue, CueFinder
from ctxstream.formats.subtitles.packing import SpeechPacker
from ctxstream.formats.subtitles.speech import Speech
from ctxstream.model.passage import Passage


def new_parser(setup: ParserSetup) -> Parser:
    return SubtitlesParser(setup.max_string_bytes)


class SubtitlesParser:
    def __init__(self, max_line_bytes: int) -> None:
        self._max_line_bytes = max_line_bytes
        self._finder = CueFinder()
        self._speech = Speech()
        self._packer = SpeechPacker()
        self._line = 1
        self._unfinished = bytearray()

    @property
    def held_bytes(self) -> int:
        return len(self._unfinished) + self._finder.held_chars + self._packer.held_bytes

    def feed(self, data: bytes) -> Iterator[Passage]:
        *line_ends, rest = data.split(b"\n")
        for line_end in line_ends:
            yield from self._hold(line_end)
            yield from self._end_line()
        yield from self._hold(rest)

    def close(self) -> Iterator[Passage]:
        yield from self._end_line()
        yield from self._flush()

    salvage = close

    def _hold(self, data: bytes) -> Iterator[Passage]:
        self._unfinished += data
        if len(self._unfinished) > self._max_line_bytes:
            self._unfinished.clear()
            yield from self._flush()
            raise TooLarge(
                "too_large",
                f"Line {self._line} is longer than {self._max_line_bytes} bytes, which no subtitle "
                "is. Send the file with format=text.",
            )

    def _end_line(self) -> Iterator[Passage]:
        text = self._unfinished.decode().rstrip("\r")
        self._unfinished.clear()
        for line in text.split("\r"):  # a lone CR ends a line, though it is not counted as one
            yield from self._pack(self._finder.read(self._line, line))
        self._line += 1

    def _flush(self) -> Iterator[Passage]:
        yield from self._pack([self._finder.take_cue()])
        yield from self._packer.flush()

    def _pack(self, cues: Iterable[Cue]) -> Iterator[Passage]:
        for cue in cues:
            for utterance in self._speech.utterances(cue):
                yield from self._packer.add(utterance)
