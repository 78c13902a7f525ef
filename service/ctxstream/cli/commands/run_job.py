"""One run of `ctxstream run`: check, start the command, store, search, and report."""

import asyncio
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from ctxstream.cli.commands.run_output import Output
from ctxstream.cli.commands.run_process import Process, is_from_keyboard
from ctxstream.cli.commands.run_report import Report, show_report
from ctxstream.cli.commands.run_storing import Destination, Spool
from ctxstream.cli.display.failures import explain
from ctxstream.cli.display.terminal import is_interactive, tell
from ctxstream.cli.running import exit_by_signal
from ctxstream.client.files import in_thread
from ctxstream.errors import CtxstreamError
from ctxstream.model.replies import ErrorDetail, Note

_NOT_FOUND, _NOT_EXECUTABLE = 127, 126
_PASSED_ON = [s for s in signal.Signals if s.name in ("SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP")]
_STILL_WRITING = Note(
    code="left_running",
    message="A process that the command started is still running. Its later output is dropped.",
)


class Job:
    def __init__(
        self,
        command: Sequence[str],
        destination: Destination,
        searching: dict[str, Any],
        tail_lines: int,
    ) -> None:
        self.command = command
        self.destination = destination
        self.searching = searching
        self.had_ctrl_c = False
        self._output = Output(tail_lines)
        self._process: Process | None = None
        self._has_ended = False
        self._report = Report(
            status=0,
            signal=None,
            session=destination.session,
            document=None,
            lines=0,
            tail=[],
            ranking=None,
            notes=[],
        )

    async def run(self) -> Report:
        """It raises only before the command starts. Later failures are in the report."""
        await self.destination.check(self.searching)
        spool = Spool()
        keeping = asyncio.create_task(self._store_and_search(spool))
        self._take_signals(keeping)
        try:
            self._process = Process(self.command)
        except OSError as error:
            keeping.cancel()  # before its first step, so no document is touched
            spool.close()
            spool.path.unlink()
            return self._not_started(error)
        await self._follow(self._process, spool)
        await asyncio.wait([keeping])
        if keeping.cancelled():
            self._fail("interrupted", "ctxstream was interrupted.")
        elif fault := keeping.exception():  # a bug of ours must not cost the command's status
            self._fail("internal_error", f"ctxstream failed: {fault!r:.200}.")
        elif spool.fault:
            cause = f"{spool.path.parent} took only the start of the output: {explain(spool.fault)}"
            self._fail("output_cut", f"{cause} Set TMPDIR to a folder with room.")
        if self._report["document"]:
            spool.path.unlink(missing_ok=True)
        else:
            self._report["file"] = str(spool.path)
        return self._report

    async def _follow(self, process: Process, spool: Spool) -> None:
        output, report = self._output, self._report
        code = await in_thread(
            lambda: process.read_to_end(lambda data: spool.write(output.feed(data)))
        )
        self._has_ended = True
        spool.write(output.close())
        spool.close()
        report["status"], report["signal"] = (code, None) if code >= 0 else (128 - code, -code)
        report["lines"], report["tail"] = output.lines, list(output.tail)
        report["notes"] += [_STILL_WRITING] * process.left_a_writer

    async def _store_and_search(self, spool: Spool) -> None:
        if is_interactive():
            tell(f"The output goes to {self.destination.document}.")
        try:
            await self.destination.store(spool)
            self._report["document"] = self.destination.document
            if self.searching:
                self._report["ranking"] = await self.destination.search(self.searching)
        except (CtxstreamError, OSError) as error:
            step = "searched" if self._report["document"] else "stored"
            code = getattr(error, "code", "cannot_read")
            self._fail(code, f"The output could not be {step}. {explain(error)}")

    def _take_signals(self, keeping: asyncio.Task[None]) -> None:
        """While the command runs, it decides what a signal does. Afterwards one ends our work."""

        def handle(number: signal.Signals) -> None:
            is_typed = is_from_keyboard(number)
            self.had_ctrl_c |= is_typed and number == signal.SIGINT
            if self._has_ended:
                keeping.cancel()
            elif self._process and not is_typed:
                self._process.send(number)

        loop = asyncio.get_running_loop()
        for each in _PASSED_ON:
            if signal.getsignal(each) == signal.SIG_IGN:  # as under nohup; the command inherits it
                continue
            if sys.platform == "win32":
                signal.signal(
                    each, lambda n, _: loop.call_soon_threadsafe(handle, signal.Signals(n))
                )
            else:
                loop.add_signal_handler(each, handle, each)

    def _not_started(self, error: OSError) -> Report:
        program, is_missing = self.command[0], isinstance(error, FileNotFoundError)
        is_shell_line = is_missing and len(program.split()) > 1
        advice = " No shell is used. For one, write -- sh -c '…'." * is_shell_line
        self._fail("cannot_run", f"Cannot run {program!r:.200}: {explain(error)}{advice}")
        self._report["status"] = _NOT_FOUND if is_missing or not program else _NOT_EXECUTABLE
        return self._report

    def _fail(self, code: str, message: str) -> None:
        self._report.setdefault("error", ErrorDetail(code=code, message=message))


def run_and_exit(job: Job, as_json: bool) -> NoReturn:
    report = asyncio.run(job.run())
    with suppress(OSError):  # whoever was to read it has left, but may still want the status
        show_report(report, job.searching, job.destination.url, as_json)
    if job.had_ctrl_c and report["signal"] == signal.SIGINT:
        exit_by_signal(signal.SIGINT)
    raise SystemExit(report["status"])
