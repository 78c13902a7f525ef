"""Parsing an `opensearch://` URL into hosts and the prefix of the indexes' names."""

import re
from dataclasses import dataclass

from ctxstream.errors import CannotStart

_HOST = r"(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\])(?::[0-9]{1,5})?"
_URL = re.compile(
    rf"opensearch(?P<tls>\+https)?://(?P<hosts>{_HOST}(?:,{_HOST})*)"
    r"/(?P<prefix>[a-z0-9][a-z0-9_-]{0,99})/?"
)
_DEFAULT_PORT = "9200"


@dataclass(frozen=True, slots=True)
class Location:
    hosts: tuple[tuple[str, int], ...]
    prefix: str
    is_tls: bool

    def __str__(self) -> str:
        return ", ".join(f"{host}:{port}" for host, port in self.hosts)


def parse_location(url: str) -> Location:
    """A URL that is refused is never quoted, since it may hold a password."""
    if "@" in url:
        raise CannotStart(
            "bad_settings",
            "Keep credentials out of the URL. Set opensearch.username and opensearch.password.",
        )
    match = _URL.fullmatch(url)
    hosts = tuple(map(_host_and_port, match["hosts"].split(","))) if match else ()
    if not match or not all(0 < port < 65536 for _, port in hosts):
        raise CannotStart(
            "bad_settings",
            "Give a file's path, or a cluster as opensearch://HOST:PORT[,HOST:PORT]/PREFIX, or with"
            " opensearch+https://. The prefix of its indexes is lower-case letters, digits, '-'"
            " and '_'.",
        )
    return Location(hosts, match["prefix"], bool(match["tls"]))


def _host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if not host or not port.isdigit():
        host, port = text, _DEFAULT_PORT
    return host.strip("[]"), int(port)
