"""What could not be read of a file, as its receipt lists it."""

from ctxstream.errors import BadContent, CtxstreamError
from ctxstream.formats.titles import shortened
from ctxstream.model.file import Skipped

MAX_LISTED = 100
_MAX_MESSAGE_CHARS = 300
_MAX_NAMED_IN_ERROR = 3


class SkippedList:
    """Pictures and programs give way to files that should have been readable."""

    def __init__(self) -> None:
        self.count = 0
        self._failed: list[Skipped] = []
        self._binary: list[Skipped] = []

    def add(self, name: str, error: CtxstreamError) -> None:
        self.count += 1
        alike = self._binary if error.code == "binary_file" else self._failed
        if len(alike) < MAX_LISTED:
            cause = error.message.partition(" Accepted are ")[0]
            alike.append(Skipped(name, error.code, shortened(cause, _MAX_MESSAGE_CHARS)))

    def listed(self) -> tuple[Skipped, ...]:
        return (*self._failed, *self._binary)[:MAX_LISTED]

    def as_error(self) -> CtxstreamError | None:
        """For a file that gave no text: it must not replace a version that has some."""
        if not (named := self.listed()[:_MAX_NAMED_IN_ERROR]):
            return None
        causes = " ".join(f"{each.name}: {each.message}" for each in named)
        more = f" And {self.count - len(named)} more." * (self.count > len(named))
        code = (
            named[0].code if named[0].code in ("encrypted_document", "bad_document") else "no_text"
        )
        return BadContent(code, f"Nothing in this file could be read. {causes}{more}")
