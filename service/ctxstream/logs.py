"""One JSON object a line, with the request's id, and never a token or a document's text."""

import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_STANDARD = frozenset(vars(logging.makeLogRecord({}))) | {"message", "asctime"}


class JsonFormatter(logging.Formatter):
    """Exceptions and other libraries' messages may quote input, so they log only file and line."""

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
        }
        if record.name.startswith("ctxstream"):
            entry["message"] = record.getMessage()
            entry |= {key: value for key, value in vars(record).items() if key not in _STANDARD}
        else:
            entry["message"] = f"reported at {record.filename}:{record.lineno}"
        if current := request_id.get():
            entry["request_id"] = current
        if record.exc_info and (error := record.exc_info[1]):
            frames = traceback.extract_tb(error.__traceback__)
            entry["exception"] = type(error).__name__
            entry["code"] = next(
                filter(
                    None, (getattr(error, n, None) for n in ("sqlite_errorname", "errno", "code"))
                ),
                None,
            )
            entry["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return orjson.dumps(entry, default=str).decode()


def log_to_stderr(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("ctxstream").setLevel(level.upper())
