"""The course of `ctxstream push`. A file that is refused does not stop the rest."""

import asyncio
import os
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from functools import partial
from itertools import groupby
from typing import Any

from ctxstream.cli.commands.inputs import STDIN, Input, is_stream
from ctxstream.cli.commands.push_report import Report
from ctxstream.cli.commands.push_target import Server
from ctxstream.cli.commands.querying import checked, rolling_options, show_pages
from ctxstream.cli.display.failures import explain
from ctxstream.cli.display.progress import DRAW_AFTER_S, drawn
from ctxstream.cli.display.results import Results
from ctxstream.cli.display.terminal import show, show_json, tell
from ctxstream.client.files import unpacked
from ctxstream.errors import BadRequest, CtxstreamError, Forbidden, NotFound, Unauthorized
from ctxstream.folders.ignoring import Ignoring
from ctxstream.folders.origins import Reading, origin_of
from ctxstream.folders.outcomes import Outcome
from ctxstream.folders.pusher import Pusher
from ctxstream.folders.sending import failure
from ctxstream.folders.walk import Found, Root, Walk
from ctxstream.model.replies import Ranking, Receipt

_WARN_IF_STAGED_AFTER_S = 2.0
_RANK_EVERY_S = 0.5
_COUNT_EVERY_S = 2.0
_FIRST_PAUSE_S = 0.25
_LONGEST_PAUSE_S = 5.0


class Push:
    _pusher: Pusher

    def __init__(self, server: Server, report: Report, *, uses_ignore_files: bool) -> None:
        self._server = server
        self._report = report
        self._uses_ignore_files = uses_ignore_files
        self._count_after = 0.0
        self._search = partial(server.queries.search, session=server.session)

    async def run(
        self, roots: Sequence[Root], searching: dict[str, Any], *, sync: bool, is_all: bool
    ) -> None:
        server, report = self._server, self._report
        searching = searching and await checked(self._search, searching)
        server.rolling = rolling = rolling_options(searching)
        if report.as_json and rolling:
            report.held = []
        try:
            with drawn(server.progress, as_json=report.as_json, after_s=DRAW_AFTER_S) as is_drawn:
                ranking = asyncio.create_task(self._keep_ranking()) if is_drawn else None
                try:
                    await self._push(roots, sync)
                finally:
                    if ranking:
                        ranking.cancel()
            latest = await self._final_ranking()
        except BaseException:
            self._show_held(None)
            raise
        self._show_held(latest)
        report.sum_up()
        is_in_receipt = rolling == searching and not is_all
        if report.last_receipt and searching and not (report.as_json and is_in_receipt):
            first = (is_in_receipt and latest) or await self._search(**searching)
            if not report.as_json:
                show("")
            again = partial(self._search, **searching) if is_all else None
            results = None if report.as_json else Results(corrects_typos="typos" in searching)
            await show_pages(first, again, results)

    async def watch(self, roots: Sequence[Root]) -> None:
        """After `run`, go on until cancelled. A server that fails is waited for."""
        from ctxstream.folders.watching import Watch

        watch, pause_s = Watch(roots, self._pusher.seen, tell), 0.0
        try:
            next_round = await watch.next()
            tell("Watching for changes. Press Ctrl-C to stop.")
            while True:
                self._report.begin_round()
                try:
                    await self._take(self._pusher.push(*next_round))
                    has_lost = await self._has_lost_documents()
                except (BadRequest, Forbidden, Unauthorized):
                    raise
                except CtxstreamError as error:
                    if not pause_s:
                        tell(f"Error: {explain(error)} Trying again until it works.")
                    pause_s = min(2 * pause_s or _FIRST_PAUSE_S, _LONGEST_PAUSE_S)
                    await asyncio.sleep(pause_s)
                    self._pusher.forget()
                    watch.doubt_all()
                else:
                    if pause_s:
                        tell("In step again.")
                    pause_s = 0.0
                    watch.take(self._pusher.seen)
                    if has_lost:
                        self._pusher.forget()
                        watch.doubt_all()
                self._report.sum_up()
                next_round = await watch.next()
        finally:
            await watch.close()

    async def _has_lost_documents(self) -> bool:
        """Someone may have removed them, or started the server on another database."""
        if time.monotonic() < self._count_after:
            return False
        self._count_after = time.monotonic() + _COUNT_EVERY_S
        count = 0
        with suppress(NotFound):
            count = (await self._server.queries.get_session(self._server.session))["documents"]
        return count < self._pusher.document_count

    async def _push(self, roots: Sequence[Root], sync: bool) -> None:
        options = self._server.options
        self._pusher = Pusher(
            self._server,
            self._server.session,
            reading=Reading(options["format"], options["encoding"], options["errors"]),
            uses_ignore_files=self._uses_ignore_files,
            unpack=unpacked,
            uses_batches=not options["piece_bytes"],
            earlier=await self._only_document_for(roots),
        )
        for is_plain, group in groupby(roots, lambda r: options["append"] or is_stream(r.path)):
            send = self._send_plain if is_plain else partial(self._pusher.push, sync=sync)
            await self._take(send(list(group)))

    async def _take(self, outcomes: AsyncGenerator[Outcome]) -> None:
        done = 0
        async with aclosing(outcomes):
            async for outcome in outcomes:
                self._report.add(outcome)
                if (done := done + 1) < self._pusher.seen.entries:
                    self._server.progress.count(done, self._pusher.seen.entries)

    async def _only_document_for(self, roots: Sequence[Root]) -> list[Receipt] | None:
        """For one file, the document at its name may be all that matters. That spares a listing."""
        path, name = roots[0].path, roots[0].name
        if len(roots) > 1 or self._server.options["append"] or path == STDIN:
            return None
        if os.path.isfile(path):  # noqa: PTH113
            with suppress(BadRequest, Forbidden, NotFound):
                server = self._server
                receipt = await server.queries.get_document(name or path, session=server.session)
                origin = origin_of(receipt)
                is_its_own = origin and origin.path == os.path.realpath(path)
                return [receipt] if name or is_its_own else None
        return [] if name and not os.path.isdir(path) else None  # noqa: PTH112

    async def _send_plain(self, roots: Sequence[Root]) -> AsyncGenerator[Outcome]:
        """Pipes and appends. No document of theirs is a copy of a file, so none has an origin."""
        from ctxstream.client.sources import fresh_name

        ignoring = Ignoring() if self._uses_ignore_files else None
        for root in roots:
            if root.path == STDIN:
                yield await self._upload(Input(STDIN, root.name or fresh_name("stdin")), False)
                continue
            for entry in (walk := Walk(root, ignoring)):
                if isinstance(entry, Found):
                    yield await self._upload(Input(entry.spelled, entry.name), walk.is_folder)
                else:
                    yield entry

    async def _upload(self, file: Input, is_in_folder: bool) -> Outcome:
        warning = asyncio.create_task(self._warn_if_staged(file))
        try:
            receipt = await self._server.upload(file.source, document=file.name)
            return Outcome("sent", file.path, receipt)
        except (OSError, CtxstreamError) as error:
            if isinstance(error, CtxstreamError) and error.code == "bad_name":
                from ctxstream.request.options import check_session_name

                check_session_name(self._server.session)  # that would fail every file: stop
            return failure(file.label, error, is_in_folder)
        finally:
            warning.cancel()

    async def _warn_if_staged(self, file: Input) -> None:
        """A staged version is not searchable until its input ends, which `tail -f` never does."""
        server = self._server
        if file.path != STDIN or server.options["append"]:
            return
        await asyncio.sleep(_WARN_IF_STAGED_AFTER_S)
        with suppress(CtxstreamError):
            found = await server.queries.get_document(file.name, session=server.session)
            # Behind a proxy that buffers the request, the server has not seen the new version yet.
            if found["pending"] or (found["state"] == "complete" and not server.progress.has_ack):
                tell(
                    f"Searches see the old {file.name} until this input ends. To search it as it "
                    "arrives, use --append or another --name."
                )

    async def _keep_ranking(self) -> None:
        """Small files go up together, in requests that bring no rankings."""
        while self._server.rolling:
            await asyncio.sleep(_RANK_EVERY_S)
            if self._report.tally.counts["sent"]:
                with suppress(CtxstreamError):
                    self._server.progress.ranking = await self._search(**self._server.rolling)

    async def _final_ranking(self) -> Ranking | None:
        """For the search that uploads follow. If there was just one, its receipt has it."""
        receipt, rolling = self._report.last_receipt, self._server.rolling
        if not (receipt and rolling):
            return None
        is_alone = self._report.tally.counts.total() == 1
        return (is_alone and receipt["ranking"]) or await self._search(**rolling)

    def _show_held(self, ranking: Ranking | None) -> None:
        for receipt in self._report.held or ():
            show_json({**receipt, "ranking": ranking or receipt["ranking"]})
