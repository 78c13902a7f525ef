"""What the commands with a query share: from flags to search options, and from pages to output."""

import os
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

import click

from ctxstream.cli import flags
from ctxstream.cli.display.results import Results
from ctxstream.cli.display.terminal import is_interactive, show_json
from ctxstream.errors import BadRequest, CtxstreamError, NotFound
from ctxstream.model.replies import Ranking

Search = Callable[..., Awaitable[Ranking]]

DEFAULT_K = 10
LARGEST_K = 1000
_PATTERNS_IN_A_PIPE = 20
_IN_AN_UPLOAD = ("q", "syntax", "typos", "k", "by")
_NOT_IN_AN_UPLOAD = ("where", "since", "until", "pattern_id")


def search_options(
    query: str | None, options: dict[str, Any], *, as_json: bool, is_all: bool = False
) -> dict[str, Any]:
    """The flags that were given, with the defaults in which the CLI differs from the API."""
    given = flags.given({"q": query, **options})
    if not given:
        raise click.UsageError("Missing argument 'QUERY'.")
    if not as_json:
        given.setdefault("by", "auto")
    if is_all:
        given.setdefault("k", LARGEST_K)
    elif not as_json and (given["by"] == "pattern" or given.get("order") in ("count", "rarest")):
        given.setdefault("k", _patterns_on_a_screen())
    return given


def _patterns_on_a_screen() -> int:
    """Each takes two lines or, wrapped, three. The command and the remarks take five."""
    if not is_interactive():
        return _PATTERNS_IN_A_PIPE
    return min(max((os.get_terminal_size().lines - 5) * 2 // 5, DEFAULT_K), LARGEST_K)


def rolling_options(searching: Mapping[str, Any]) -> dict[str, Any]:
    """The part of a search that an upload can follow. Without its filters, none of it."""
    if not searching.get("q") or searching.keys() & _NOT_IN_AN_UPLOAD:
        return {}
    return {name: searching[name] for name in _IN_AN_UPLOAD if name in searching}


def for_older_server(searching: dict[str, Any], refusal: CtxstreamError) -> dict[str, Any]:
    """The options without `by`, if that may be what the server lacks. Else raises the refusal."""
    if refusal.code != "unknown_parameter" or searching.get("by") not in ("auto", "passage"):
        raise refusal
    return {name: value for name, value in searching.items() if name != "by"}


async def first_page(search: Search, searching: dict[str, Any]) -> tuple[Ranking, dict[str, Any]]:
    """The ranking, and the options that the server took."""
    try:
        return await search(**searching), searching
    except BadRequest as refusal:
        searching = for_older_server(searching, refusal)
    return await search(**searching), searching


async def checked(search: Search, searching: dict[str, Any]) -> dict[str, Any]:
    """The options that the server takes, found out before an upload uses up its input."""

    async def search_nothing(**options: Any) -> Any:
        with suppress(NotFound):  # the session may be yet to come
            await search(**options, document=".")  # no document can have that name

    return (await first_page(search_nothing, searching))[1]


async def show_pages(page: Ranking, search: Search | None, results: Results | None) -> None:
    """Print a ranking, and with `search` all that follow it. With no `results`, as JSON lines."""
    show = results.add if results else show_json
    show(page)
    while search and page["next_cursor"]:
        page = await search(cursor=page["next_cursor"])
        show(page)
    if results:
        results.end()
