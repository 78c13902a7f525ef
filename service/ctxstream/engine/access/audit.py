"""The audit log: who searched across all sessions."""

import logging

from ctxstream.engine.access.grants import Grant

_log = logging.getLogger("ctxstream.audit")
_log.setLevel(logging.INFO)  # a level of its own, so that `log_level` cannot silence it


def history_searched(grant: Grant, sessions: int) -> None:
    details = {"token_name": grant.name, "scope": grant.sessions, "sessions": sessions}
    _log.info("history searched", extra=details)


def history_refused(grant: Grant) -> None:
    _log.warning("history refused", extra={"token_name": grant.name})
