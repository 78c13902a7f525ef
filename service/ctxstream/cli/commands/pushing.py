"""The uploads of `ctxstream push`. A file that is refused does not stop the rest."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ctxstream.cli.commands.inputs import STDIN, Input, Skipped
from ctxstream.cli.display import layout
from ctxstream.cli.display.failures import explain
from ctxstream.cli.display.progress import ProgressView
from ctxstream.cli.display.results import tell_what_was_not_read
from ctxstream.cli.display.terminal import show, show_json, tell
from ctxstream.client.client import Client
from ctxstream.errors import CtxstreamError, TooLarge
from ctxstream.model.replies import Receipt

_SKIPPED_IN_A_FOLDER = ("binary_file", "encrypted_document", "no_text")
_ERRORS_OF_ONE_FILE = (
    *_SKIPPED_IN_A_FOLDER,
    *("bad_encoding", "bad_document", "bad_name", "cannot_append", "cannot_rewind"),
    *("document_too_large", "too_large", "too_deep"),
    *("kind_mismatch", "stale_generation", "superseded", "unfinished_upload", "wrong_offset"),
)
_WARN_IF_STAGED_AFTER_S = 2.0


@dataclass
class Push:
    client: Client
    options: dict[str, Any]
    as_json: bool
    progress: ProgressView = field(default_factory=ProgressView)
    last_receipt: Receipt | None = None
    pushed: int = 0
    skipped: int = 0
    failed: int = 0

    @property
    def summary(self) -> str:
        pushed = layout.counted(self.pushed, "file")
        return f"{pushed} pushed, {self.skipped:,} skipped, {self.failed:,} failed."

    async def run(self, inputs: Iterable[Input | Skipped]) -> None:
        for each in inputs:
            outcome = await self._upload(each) if isinstance(each, Input) else each
            if not isinstance(outcome, Skipped):
                self._report(outcome)
            elif outcome.is_failure:
                self.failed += 1
                tell(f"Error: {outcome.path}: {outcome.reason}")
            else:
                self.skipped += 1
                tell(f"Skipped {outcome.path}: {outcome.reason}")

    async def _upload(self, file: Input) -> Receipt | Skipped:
        warning = asyncio.create_task(self._warn_if_staged(file))
        try:
            self.progress.begin(file.name, None if self.options["append"] else file.size_bytes)
            return await self.client.upload(
                file.source, document=file.name, on_event=self.progress.take, **self.options
            )
        except OSError as error:
            return Skipped(file.label, explain(error), is_failure=True)
        except CtxstreamError as error:
            is_too_large_for_proxy = error.code == "bad_reply" and isinstance(error, TooLarge)
            if error.code not in _ERRORS_OF_ONE_FILE and not is_too_large_for_proxy:
                raise
            if error.code == "bad_name":  # a bad session name would fail every file: stop
                from ctxstream.request.options import check_session_name

                check_session_name(self.options["session"])
            if error.code in _SKIPPED_IN_A_FOLDER and file.is_in_folder:
                return Skipped(file.label, explain(error).partition(" Accepted are ")[0])
            return Skipped(file.label, explain(error), is_failure=True)
        finally:
            warning.cancel()

    async def _warn_if_staged(self, file: Input) -> None:
        """A staged version is not searchable until its input ends, which `tail -f` never does."""
        if file.path != STDIN or self.options["append"]:
            return
        await asyncio.sleep(_WARN_IF_STAGED_AFTER_S)
        with suppress(CtxstreamError):
            found = await self.client.get_document(file.name, session=self.options["session"])
            # Behind a proxy that buffers the request, the server has not seen the new version yet.
            if found["pending"] or (found["state"] == "complete" and not self.progress.has_ack):
                tell(
                    f"Searches see the old {file.name} until this input ends. To search it as it "
                    "arrives, use --append or another --name."
                )

    def _report(self, receipt: Receipt) -> None:
        self.pushed += 1
        self.last_receipt = receipt
        if self.as_json:
            show_json(receipt)
        else:
            show(layout.receipt_text(receipt))
            tell_what_was_not_read(receipt)
