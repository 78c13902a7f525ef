"""The errors that the readers of several formats raise."""

from ctxstream.errors import BadContent


def encrypted(what: str, remedy: str) -> BadContent:
    return BadContent("encrypted_document", f"This {what} is locked. {remedy}")


def damaged(what: str, cause: object) -> BadContent:
    return BadContent(
        "bad_document",
        f"This {what} is damaged or cut off ({str(cause)[:200].rstrip('.')}). Check that it opens"
        " in its own program, and send it again.",
    )
