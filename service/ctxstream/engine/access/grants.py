"""From a token to its grant: the rights that a client has, and in which sessions."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from ctxstream.errors import Forbidden, Unauthorized
from ctxstream.settings import Right, Token


@dataclass(frozen=True, slots=True)
class Grant:
    name: str
    sessions: tuple[str, ...]
    rights: frozenset[Right]

    def require(self, right: Right, session: str | None = None) -> None:
        if right not in self.rights:
            raise Forbidden("forbidden", f"This needs a token with the {right} right.")
        if session is not None and not any(fnmatchcase(session, each) for each in self.sessions):
            covered = f"It covers {', '.join(self.sessions) or 'none'}."
            raise Forbidden("forbidden", f"The token does not cover session {session}. {covered}")


LOCAL = Grant("local", ("*",), frozenset({"read", "write", "admin"}))
"""What anyone on loopback may do while no tokens are set."""

NOBODY = Grant("nobody", (), frozenset())


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def authenticate(tokens: Sequence[Token], secret: str | None) -> Grant:
    if not tokens:
        return LOCAL
    if not secret:
        raise Unauthorized("token_required", "Send a token, as Authorization: Bearer TOKEN.")
    digest = digest_of(secret)  # so the time that a comparison takes reveals nothing of a secret
    for token in tokens:
        if token.sha256.lower() == digest:
            return Grant(token.name, tuple(token.sessions), frozenset(token.rights))
    raise Unauthorized("bad_token", "The server does not know this token. Check it for typos.")
