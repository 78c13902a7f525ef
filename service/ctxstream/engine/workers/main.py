"""A worker process: it reads one file from standard input, and reports on standard output."""

import faulthandler
import os
import sys
import time
from typing import IO

from ctxstream.engine.workers.messages import Job, Report
from ctxstream.errors import CtxstreamError, DiskFull, TooLarge
from ctxstream.formats.protocol import ParserSetup
from ctxstream.formats.whole_file import Reading
from ctxstream.model.document import Fault
from ctxstream.model.passage import Passage

_REPORT_CHARS = 32 * 1024
_REPORT_EVERY_S = 0.1
_NICENESS = 5
"""Searches come first."""


class Worker:
    def __init__(self, job: Job, output: IO[bytes]) -> None:
        self._job = job
        self._output = output
        setup = ParserSetup(1, job.max_string_bytes, job.max_depth)
        self._reading = Reading(setup, job.max_unpacked_bytes, self._report_if_due)
        self._passages: list[Passage] = []
        self._chars = 0
        self._due_at = 0.0

    def run(self, file: IO[bytes]) -> None:
        error: CtxstreamError | None = None
        self._report_if_due()
        try:
            for passage in self._reading.passages(file, self._job.spec):
                self._passages.append(passage)
                self._chars += len(passage.content) + len(passage.layer or "")
                self._report_if_due()
        except CtxstreamError as raised:
            error = raised
        except MemoryError:
            error = TooLarge("too_large", "There is not enough memory to read this file. Split it.")
        except OSError as raised:
            error = DiskFull("disk_full", f"The file cannot be unpacked: {raised.strerror}.")
        fault = Fault.of(error) if error else None
        self._send(Report(self._passages, self._reading.findings(is_final=True), True, fault))

    def _report_if_due(self) -> None:
        if self._chars > _REPORT_CHARS or time.monotonic() > self._due_at:
            self._send(Report(self._passages, self._reading.findings(is_final=False)))
            self._passages, self._chars = [], 0
            self._due_at = time.monotonic() + _REPORT_EVERY_S

    def _send(self, report: Report) -> None:
        """The server ends a worker that hangs. If the server has died, this timer does."""
        faulthandler.cancel_dump_traceback_later()
        self._output.write(report.dump())
        self._output.flush()
        faulthandler.dump_traceback_later(2 * self._job.longest_silence_s, exit=True)


def main() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # so that nothing a library prints gets among the reports
    Worker(Job.load(sys.argv[1]), output).run(sys.stdin.buffer)
    os._exit(0)  # freeing a large document object by object can take seconds


if __name__ == "__main__":
    main()
