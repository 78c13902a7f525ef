"""The server's settings: flags, then the environment, then a TOML file, then these defaults."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import orjson
from platformdirs import user_data_path
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
)

from ctxstream.errors import CannotStart

KiB, MiB, GiB = 2**10, 2**20, 2**30
Right = Literal["read", "write", "history", "admin"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ServerSettings(Section):
    host: str = "127.0.0.1"
    port: int = Field(8765, ge=0, le=65535)
    allowed_origins: list[str] = []
    tls_cert: str = ""
    tls_key: str = ""
    request_timeout_s: PositiveFloat = 30.0
    drain_timeout_s: PositiveFloat = 10.0
    heartbeat_s: PositiveFloat = 15.0
    background_idle_s: PositiveFloat = 300.0
    log_level: Literal["debug", "info", "warning", "error"] = "info"


class StoreSettings(Section):
    db: str = Field(default_factory=lambda: str(user_data_path("ctxstream") / "ctxstream.db"))
    durability: Literal["process", "power"] = "process"
    session_ttl_s: NonNegativeFloat = 0
    cache_bytes: PositiveInt = 64 * MiB
    max_unindexed_bytes: NonNegativeInt = 256 * MiB
    max_wal_bytes: PositiveInt = 64 * MiB
    readers: int = Field(3, ge=1, le=64)
    page_bytes: int = Field(8192, ge=4096, le=65536)
    automerge: int = Field(16, ge=2, le=64)
    crisismerge: int = Field(64, ge=2, le=1000)
    hashsize: int = Field(16 * MiB, ge=KiB, le=GiB)

    @property
    def is_cluster(self) -> bool:
        return "://" in self.db


class StreamSettings(Section):
    idle_timeout_s: PositiveFloat = 5.0
    reindex_on_finish: bool = False
    max_pending_bytes: PositiveInt = 6 * MiB
    batch_bytes: PositiveInt = 2 * MiB


_STREAM_ON_A_CLUSTER = {"max_pending_bytes": 16 * MiB, "batch_bytes": 8 * MiB}
"""Each commit has OpenSearch write a segment, so few large ones are much faster."""


class Limits(Section):
    max_chunk_bytes: PositiveInt = 16 * MiB
    max_document_bytes: PositiveInt = 8 * GiB
    max_json_depth: int = Field(200, ge=2, le=240)
    max_query_chars: PositiveInt = 4096
    max_session_bytes: NonNegativeInt = 0
    max_spool_bytes: PositiveInt = 16 * GiB
    max_unpack_ratio: PositiveInt = 500
    max_workers: PositiveInt = 4
    max_worker_bytes: PositiveInt = 2 * GiB
    worker_timeout_s: PositiveFloat = 20.0
    max_gaps: PositiveInt = 10_000
    max_connections: PositiveInt = 2048
    max_uploads: PositiveInt = 512
    max_held_bytes: PositiveInt = 64 * MiB
    max_watchers: PositiveInt = 1024
    max_socket_watches: PositiveInt = 32
    max_commands_per_s: PositiveInt = 100
    max_searches: PositiveInt = 256
    max_prefix_matches: PositiveInt = 2_000_000
    search_timeout_s: PositiveFloat = 10.0
    scan_timeout_s: PositiveFloat = 120.0


class Token(Section):
    name: str
    sha256: str = Field(pattern=r"^[0-9a-fA-F]{64}$")
    sessions: list[Annotated[str, Field(pattern=r"^[A-Za-z0-9._*?-]+$")]] = ["*"]
    rights: list[Right] = ["read", "write"]


class AuthSettings(Section):
    tokens: list[Token] = []


class RerankSettings(Section):
    model: str = "Xenova/all-MiniLM-L6-v2"
    cache_bytes: PositiveInt = 32 * MiB


class OpenSearchSettings(Section):
    username: str = ""
    password: SecretStr = SecretStr("")
    ca_file: str = ""
    shards: PositiveInt = 3
    replicas: NonNegativeInt = 1
    retry_s: PositiveFloat = 20.0


class Settings(Section):
    server: ServerSettings = ServerSettings()
    store: StoreSettings = Field(default_factory=StoreSettings)
    stream: StreamSettings = StreamSettings()
    limits: Limits = Limits()
    auth: AuthSettings = AuthSettings()
    rerank: RerankSettings = RerankSettings()
    opensearch: OpenSearchSettings = OpenSearchSettings()


Layer = Mapping[str, Mapping[str, Any]]


def load_settings(
    file: Path | None = None, flags: Layer | None = None, environ: Mapping[str, str] = os.environ
) -> Settings:
    """Read and validate all three layers. A flag whose value is None was not given."""
    values = _read_file(file) if file else {}
    for layer in (_read_environment(environ), flags or {}):
        for section, keys in layer.items():
            if isinstance(target := values.setdefault(section, {}), dict):
                target.update({key: value for key, value in keys.items() if value is not None})
    try:
        return _with_defaults_of_store(Settings.model_validate(values))
    except ValidationError as invalid:
        problems = []
        for error in invalid.errors():
            name = ".".join(map(str, error["loc"]))
            unknown = error["type"] == "extra_forbidden"
            if unknown and isinstance(error["input"], dict):
                name = ", ".join(f"{name}.{key}" for key in error["input"]) or name
            problems.append(f"unknown setting {name}" if unknown else f"{name}: {error['msg']}")
        raise CannotStart("bad_settings", f"Bad settings: {'; '.join(problems)}.") from None


def _with_defaults_of_store(settings: Settings) -> Settings:
    if not settings.store.is_cluster:
        return settings
    given = settings.stream.model_dump(exclude_unset=True)
    return settings.model_copy(update={"stream": StreamSettings(**_STREAM_ON_A_CLUSTER | given)})


def _read_file(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise CannotStart("bad_settings", f"Cannot read settings from {file}: {error}") from None


def _read_environment(environ: Mapping[str, str]) -> Layer:
    layer: dict[str, dict[str, Any]] = {}
    for name, text in environ.items():
        section, _, key = name.removeprefix("CTXSTREAM_").lower().partition("__")
        if not name.startswith("CTXSTREAM_") or not key:
            continue
        try:
            value = orjson.loads(text) if key in ("tokens", "allowed_origins") else text
        except orjson.JSONDecodeError:
            raise CannotStart("bad_settings", f"{name} must be a JSON list.") from None
        layer.setdefault(section, {})[key] = value
    return layer
