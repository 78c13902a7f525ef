"""Which hosts and web pages may talk to the server. Rules only."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from ctxstream.errors import CannotStart, Forbidden
from ctxstream.settings import Settings


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"


def require_safe_settings(settings: Settings) -> None:
    if settings.auth.tokens:
        return
    advice = "needs [[auth.tokens]] in the settings. `ctxstream token` makes one."
    if not is_loopback(settings.server.host):
        raise CannotStart("tokens_required", f"Listening on {settings.server.host!r} {advice}")
    if {"null", "*"} & set(settings.server.allowed_origins):
        raise CannotStart("tokens_required", f"Allowing an origin that any page can have {advice}")


def require_known_origin(settings: Settings, host: str | None, origin: str | None) -> None:
    """Refuse a foreign Host or Origin, by which any web page could reach a local server."""
    if host and not settings.auth.tokens and not is_loopback(_host_name(host)):
        raise Forbidden(
            "foreign_host", "With no tokens set, the server answers only to localhost or 127.0.0.1."
        )
    is_own = origin in (None, f"http://{host}", f"https://{host}")
    if not is_own and not is_allowed_origin(settings, origin):
        raise Forbidden(
            "foreign_origin", "This page's origin is not allowed. Add it to server.allowed_origins."
        )


def is_allowed_origin(settings: Settings, origin: str | None) -> bool:
    allowed = settings.server.allowed_origins
    return origin is not None and (origin in allowed or "*" in allowed)


def _host_name(host: str) -> str:
    try:
        return "" if "@" in host else urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
