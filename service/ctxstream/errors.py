"""The one family of errors. Every transport reports these, each in its own way."""

from typing import ClassVar, Self


class CtxstreamError(Exception):
    """A failure with a stable `code` and a `message` that gives the cause and the next step."""

    status: ClassVar[int] = 500

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message.encode(errors="backslashreplace").decode()  # it may quote input

    def __reduce__(self) -> tuple[type[Self], tuple[str, str]]:
        return type(self), (self.code, self.message)


class BadRequest(CtxstreamError):
    status = 400


class Unauthorized(CtxstreamError):
    status = 401


class Forbidden(CtxstreamError):
    status = 403


class NotFound(CtxstreamError):
    status = 404


class Conflict(CtxstreamError):
    status = 409


class TooLarge(CtxstreamError):
    status = 413


class Unsupported(CtxstreamError):
    status = 415


class BadContent(CtxstreamError):
    status = 422


class Overloaded(CtxstreamError):
    status = 429


class Unavailable(CtxstreamError):
    status = 503


class DiskFull(CtxstreamError):
    status = 507


class Damaged(CtxstreamError):
    """Stored data cannot be read."""


class CannotStart(CtxstreamError):
    """The settings or the database do not let a server start."""


def error_with_status(status: int, code: str, message: str) -> CtxstreamError:
    kinds = (kind for kind in CtxstreamError.__subclasses__() if kind.status == status)
    return next(kinds, CtxstreamError)(code, message)
