"""Finding the local server for `ctxstream mcp` and `run`, and starting one if there is none."""

import asyncio
import os
import subprocess
import sys
import threading
from contextlib import suppress

import aiohttp

from ctxstream.api.process import handover
from ctxstream.api.process.background import BACKGROUND_HEADER
from ctxstream.client.files import in_thread
from ctxstream.errors import CannotStart
from ctxstream.settings import Settings
from ctxstream.store.opening import owner_of

_PROBE_TIMEOUT = aiohttp.ClientTimeout(total=5)


class LocalServer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._one_at_a_time = asyncio.Lock()
        # A user who sets store.db wants that database, whichever server has the usual port.
        self._may_use_other_db = "db" not in settings.store.model_fields_set

    async def url(self) -> str:
        """Ask before each use: the server may have stopped, or handed over to another."""
        async with self._one_at_a_time:
            if (
                self._may_use_other_db
                and not owner_of(self._settings)
                and (url := await self._on_usual_port())
            ):
                return url
            self._may_use_other_db = False
            return await in_thread(self._find_or_start)

    async def _on_usual_port(self) -> str | None:
        """The URL of a server that the user started on `server.port`, with any database."""
        if not (port := self._settings.server.port):
            return None
        url = f"http://127.0.0.1:{port}"
        with suppress(aiohttp.ClientError, TimeoutError, ValueError, LookupError, TypeError):
            async with aiohttp.request(
                "GET", f"{url}/openapi.json", timeout=_PROBE_TIMEOUT, allow_redirects=False
            ) as response:
                title = (await response.json())["info"]["title"]
                if title == "ctxstream" and BACKGROUND_HEADER not in response.headers:
                    return url
        return None

    def _find_or_start(self) -> str:
        settings = self._settings
        if settings.store.is_cluster:
            raise CannotStart("cannot_start", "store.db is not a file. Pass a server's --url.")
        try:
            handover.beside_database(settings, "").parent.mkdir(0o700, parents=True, exist_ok=True)
            with handover.start_lock(settings):
                return owner_of(settings) or self._start()
        except OSError as error:
            raise _cannot_start(f"{error}. Set CTXSTREAM_STORE__DB, or pass --url.") from None

    def _start(self) -> str:
        database = handover.beside_database(self._settings, "")
        log_path = handover.beside_database(self._settings, ".log")
        quiet = {"CTXSTREAM_SERVER__LOG_LEVEL": "warning"}  # nothing rotates this log
        with log_path.open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "ctxstream.api.process.background"],
                cwd=database.parent,
                env={**quiet, **os.environ, "CTXSTREAM_STORE__DB": str(database)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,  # to outlive this process, whose group the host kills
            )
        threading.Thread(target=process.wait, daemon=True).start()  # reaps it
        assert process.stdout
        with process.stdout:
            start_error = process.stdout.readline().decode().strip()
        if url := owner_of(self._settings):
            return url
        raise _cannot_start(start_error or f"See {log_path}.")


def _cannot_start(why: str) -> CannotStart:
    return CannotStart("cannot_start", f"The background server did not start. {why}")
