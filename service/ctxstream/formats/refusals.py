"""The errors that the readers of several formats raise."""

from ctxstream.errors import BadContent

_SAVE_A_COPY = "Open it with its password, and save a copy that has none."


def encrypted(what: str, remedy: str = _SAVE_A_COPY) -> BadContent:
    return BadContent("encrypted_document", f"This {what} is locked. {remedy}")


def damaged(what: str, cause: object) -> BadContent:
    return BadContent(
        "bad_document",
        f"This {what} is damaged or cut off ({str(cause)[:200].rstrip('.')}). Check that it opens"
        " in its own program, and send it again.",
    )
