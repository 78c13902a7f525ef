"""One server as a client knows it: its URL, the token, and whether it has been reached."""

import os
from contextlib import suppress

from yarl import URL

from ctxstream.client.failures import Interruption, connection_lost
from ctxstream.errors import BadRequest, Unavailable

_DEFAULT_URL = "http://127.0.0.1:8765"
_MAX_HANG_UPS = 5
"""Give up on a port that only ever hangs up, such as a TLS port or a forward to nothing."""


class Endpoint:
    """`url` and `token` default to `CTXSTREAM_URL` and `CTXSTREAM_TOKEN`."""

    def __init__(self, url: str | None, token: str | None) -> None:
        self.url = _base_url(url or os.environ.get("CTXSTREAM_URL") or _DEFAULT_URL)
        self.headers = _authorization(os.environ.get("CTXSTREAM_TOKEN") if token is None else token)
        self.has_answered = False
        self._hang_ups = 0

    @property
    def was_reached(self) -> bool:
        return self.has_answered or self._hang_ups > 0

    def hung_up(self) -> Interruption | Unavailable:
        """Count a connection that ended before its response began, and return what to raise."""
        self._hang_ups += 1
        if not self.has_answered and self._hang_ups >= _MAX_HANG_UPS:
            message = f"{self.url} hangs up without an answer. Check the URL; is it https?"
            return Unavailable("unreachable", message)
        return connection_lost(self.url)


def _base_url(text: str) -> str:
    with suppress(ValueError):
        url = URL(text)
        is_plain = not (url.query_string or url.fragment or url.user or url.password)
        if url.scheme in ("http", "https") and url.host and is_plain:
            return str(url).rstrip("/")
    raise BadRequest("bad_url", "The server's URL must look like http://127.0.0.1:8765.")


def _authorization(token: str | None) -> dict[str, str]:
    if not (token := (token or "").strip()):
        return {}
    if not token.isprintable():
        raise BadRequest("bad_token", "The token holds a control character. Copy it again.")
    return {"Authorization": f"Bearer {token}"}
