"""How `ctxstream serve` and the server that `ctxstream mcp` starts hand over one database.

Two files lie beside the database. `.background` holds the background server's URL, and emptying it
tells that server to stop. `.starting` is a lock, held by whichever process is starting a server.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from filelock import FileLock

from ctxstream.settings import Settings, StoreSettings
from ctxstream.store.opening import owner_of

POLL_S = 0.1
_TIMEOUT_S = 60


def beside_database(settings: Settings, suffix: str) -> Path:
    return Path(f"{Path(settings.store.db).expanduser().resolve()}{suffix}")


def start_lock(settings: Settings) -> FileLock:
    path = beside_database(settings, ".starting")
    return FileLock(path, timeout=_TIMEOUT_S, mode=0o600)


def note_background(settings: Settings, url: str) -> None:
    beside_database(settings, ".background").write_text(url)


def background_url(settings: Settings) -> str | None:
    """Empty once the background server has been told to stop. None if there never was one."""
    with suppress(OSError):
        return beside_database(settings, ".background").read_text()
    return None


@contextmanager
def taking_over(settings: Settings) -> Iterator[None]:
    """Stop a background server that has this database or this port. None starts meanwhile."""
    usual = settings.model_copy(update={"store": StoreSettings()})
    with ExitStack() as locks:
        if background_url(settings) is not None:
            locks.enter_context(start_lock(settings))
            _stop_background(settings)
        if _has_port(usual, settings.server.port):
            locks.enter_context(start_lock(usual))
            _stop_background(usual)
        yield


def _has_port(settings: Settings, port: int) -> bool:
    return port != 0 and urlsplit(background_url(settings) or "").port == port


def _stop_background(settings: Settings) -> None:
    url = background_url(settings)
    note_background(settings, "")
    deadline = time.monotonic() + _TIMEOUT_S
    while url and owner_of(settings) == url and time.monotonic() < deadline:
        time.sleep(POLL_S)
