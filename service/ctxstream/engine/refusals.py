"""The errors that more than one part of the engine raises."""

from ctxstream.errors import BadRequest, Conflict, NotFound, Overloaded, TooLarge, Unavailable
from ctxstream.model.document import Address
from ctxstream.request.node_names import advice_on
from ctxstream.settings import Limits


def no_such_session(session: str) -> NotFound:
    return NotFound(
        "unknown_session", f"There is no session {session}. Its first upload creates a session."
    )


def no_such_document(address: Address) -> NotFound:
    return NotFound(
        "unknown_document",
        f"Session {address.session} has no document {address.document!r}. List its documents to"
        " see the names.",
    )


def no_such_node(address: Address, given: str) -> NotFound:
    return NotFound(
        "no_such_node",
        f"{address.document!r} has no node {given[:200]!r}. {advice_on(given)}",
    )


def disconnected() -> BadRequest:
    return BadRequest("disconnected", "The body broke off before its end.")


def superseded() -> Conflict:
    return Conflict(
        "superseded", "A newer upload of this document has taken over, or this one was cancelled."
    )


def deleted() -> Conflict:
    return Conflict("stale_generation", "The document was deleted during this upload.")


def pieces_gone() -> Unavailable:
    return Unavailable("out_of_step", "The document moved on meanwhile. Look it up again.")


def document_too_large(limits: Limits) -> TooLarge:
    return TooLarge(
        "document_too_large",
        f"A document may have {limits.max_document_bytes} bytes after decompression. Split it.",
    )


def at_limit(limit: int, what: str) -> Overloaded:
    return Overloaded("overloaded", f"The server is at its limit of {limit} {what}. Retry soon.")


def shutting_down() -> Unavailable:
    return Unavailable("shutting_down", "The server is stopping. Resume when it is back.")
