"""Joins what is said into passages that are short enough for their time to be of use."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from ctxstream.formats.subtitles.speech import Utterance
from ctxstream.model.passage import Passage

_SHORT_BYTES, _TARGET_BYTES, _LONG_BYTES = 300, 500, 700
_LONG_SILENCE_MS = 10_000
_PAUSE_STEP_MS = 250
"""Pauses are compared in steps of this size, so that a frame more or less decides nothing."""

_SENTENCE_END = re.compile(r"(?:(?<!\.)(?<!\bMr|\bMs|\bDr)(?<!\bMrs)\.|[!?。！？؟।])[\"'”’»)」]*$")
_UNSPACED_PAIR = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uff9f]{2}")
"""Chinese and Japanese, where a word may go on in the next line."""


class SpeechPacker:
    def __init__(self) -> None:
        self.held_bytes = 0
        self._held: list[Utterance] = []
        self._sizes: list[int] = []

    def add(self, utterance: Utterance) -> Iterator[Passage]:
        size_bytes = len(utterance.text.encode()) + 1
        if not self._held or utterance.voice != self._held[-1].voice:
            size_bytes += len(utterance.voice.encode())
        if self._held and (size_bytes > _LONG_BYTES or _is_apart(self._held[-1], utterance)):
            yield from self.flush()
        self._held.append(utterance)
        self._sizes.append(size_bytes)
        self.held_bytes += size_bytes
        while self.held_bytes > _LONG_BYTES:
            yield self._take(self._best_count())

    def flush(self) -> Iterator[Passage]:
        if self._held:
            yield self._take(len(self._held))

    def _best_count(self) -> int:
        """How many utterances to take: up to a sentence's end, else up to the longest pause."""
        sizes = list(accumulate(self._sizes))

        def merit(count: int) -> tuple[bool, bool, int, int]:
            last, following, size = self._held[count - 1], self._held[count], sizes[count - 1]
            is_end = last.voice != following.voice or bool(_SENTENCE_END.search(last.text[-16:]))
            pause = max(_pause_ms(last, following), 0) // _PAUSE_STEP_MS
            return size >= _SHORT_BYTES, is_end, pause, -abs(size - _TARGET_BYTES)

        return max(range(1, len(self._held)), key=merit, default=1)

    def _take(self, count: int) -> Passage:
        said, self._held, self._sizes = self._held[:count], self._held[count:], self._sizes[count:]
        self.held_bytes = sum(self._sizes)
        ends_ms = [utterance.end_ms for utterance in said if utterance.end_ms is not None]
        return Passage(
            _running_text(said),
            line=said[0].line,
            end_line=said[-1].line,
            time=_clock(said[0].start_ms),
            end_time=_clock(max(ends_ms, default=None)),
        )


def _pause_ms(last: Utterance, following: Utterance) -> int:
    if last.end_ms is None or following.start_ms is None:
        return 0
    return following.start_ms - last.end_ms


def _is_apart(last: Utterance, following: Utterance) -> bool:
    """Whether a long silence is between them, or the clock starts or is set back."""
    if last.start_ms is None or following.start_ms is None:
        return last.start_ms != following.start_ms
    return max(_pause_ms(last, following), last.start_ms - following.start_ms) >= _LONG_SILENCE_MS


def _running_text(said: list[Utterance]) -> str:
    texts = [_with_voice(said[0])]
    for last, utterance in pairwise(said):
        if utterance.voice != last.voice:
            texts += ("\n", _with_voice(utterance))
        elif _UNSPACED_PAIR.match(last.text[-1] + utterance.text[0]):
            texts.append(utterance.text)
        else:
            texts += (" ", utterance.text)
    return "".join(texts)


def _with_voice(utterance: Utterance) -> str:
    return f"{utterance.voice}: {utterance.text}" if utterance.voice else utterance.text


def _clock(time_ms: int | None) -> str | None:
    if time_ms is None:
        return None
    minutes, rest_ms = divmod(time_ms, 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{rest_ms // 1000:02}.{rest_ms % 1000:03}"
