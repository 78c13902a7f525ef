"""Counts times in steps that widen as their range grows."""

import numpy as np
from numpy.typing import ArrayLike

from ctxstream.lines.times.bounds import iso
from ctxstream.lines.times.reading import NO_TIME
from ctxstream.model.replies import Histogram

MAX_STEPS = 100

_DAY_S = 86_400
_STEPS_S = [
    *(1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600),
    *(days * _DAY_S for days in (1, 7, 28, 364, 1820, 7280, 72_800)),
]
"""Each is a multiple of the one before, so counts can move up without the times."""
_US = 1_000_000


class TimeCounts:
    def __init__(self) -> None:
        self._level = 0
        self._first = 0
        """The number of the first step, counted from 1970."""
        self._counts = np.zeros(0, np.int64)

    def add(self, times: ArrayLike) -> None:
        times_us = np.asarray(times, np.int64)
        if not len(seconds := times_us[times_us != NO_TIME] // _US):
            return
        held = (self._first + np.arange(len(self._counts))) * _STEPS_S[self._level]
        weights = np.append(self._counts, np.ones_like(seconds))
        seconds = np.append(held, seconds)
        first, last = int(seconds.min()), int(seconds.max())
        while last // (step_s := _STEPS_S[self._level]) - first // step_s >= MAX_STEPS:
            self._level += 1
        self._first = first // step_s
        self._counts = np.bincount(seconds // step_s - self._first, weights).astype(np.int64)

    def histogram(self) -> Histogram | None:
        if not len(self._counts):
            return None
        step_s = _STEPS_S[self._level]
        start = iso(self._first * step_s * _US)
        return {"start": start, "step_s": step_s, "counts": self._counts.tolist()}
