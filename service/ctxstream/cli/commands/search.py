"""`ctxstream search` and `watch`. The watch itself is in watching.py."""

from functools import partial
from typing import Any

import click

from ctxstream.cli import flags
from ctxstream.cli.running import asynchronous, connect, connect_for_queries


@click.command(cls=flags.QueryCommand)
@click.argument("query", required=False)
@click.option(
    *("-s", "--session", "sessions"),
    multiple=True,
    default=["default"],
    metavar="NAME",
    help="Repeat it to search several as one.  [default: default]",
)
@click.option("--all-sessions", is_flag=True, help="Every session; needs the history right.")
@flags.ranking
@flags.blend
@flags.filters
@click.option("--cursor", metavar="CURSOR", help="The next_cursor of an earlier --json answer.")
@flags.every_page
@flags.as_json
@flags.server
@asynchronous
async def search(
    query: str | None,
    sessions: tuple[str, ...],
    is_all: bool,
    as_json: bool,
    url: str | None,
    token: str | None,
    **options: Any,
) -> None:
    """Search what has been pushed.

    Words are alternatives. "A phrase" and +word are required, -word is excluded, and word* is a
    prefix. In logs and tables a hit is a line, printed as grep does.

    \b
      ctxstream search "connection timeout"
      ctxstream search '"disk full" -debug' -s web -s db -k 3
      ctxstream search '(disk OR memory) AND NOT debug' --syntax boolean
      ctxstream search error --document 'web/*.log' --since 15m --order time -C 2 --all
      ctxstream search --where level=error --by pattern
    """
    from ctxstream.cli.commands.querying import first_page, search_options, show_pages
    from ctxstream.cli.display.results import Results

    searching = search_options(query, options, as_json=as_json, is_all=is_all)
    async with connect_for_queries(url, token) as client:
        ask = partial(client.search, session=sessions)
        first, searching = await first_page(ask, searching)
        named = {*sessions, *(hit["session"] for hit in first["hits"])}
        with_sessions = len(named) > 1 or (is_all and options["all_sessions"])
        results = Results(corrects_typos=options["typos"], with_sessions=with_sessions)
        again = partial(ask, **searching) if is_all else None
        await show_pages(first, again, None if as_json else results)


@click.command(cls=flags.QueryCommand)
@click.argument("query", required=False)
@flags.session
@flags.ranking
@flags.blend
@flags.filters
@flags.as_json
@flags.server
@asynchronous
async def watch(
    query: str | None,
    session: str,
    as_json: bool,
    url: str | None,
    token: str | None,
    **options: Any,
) -> None:
    """Follow a query's top hits as data arrives, until Ctrl-C.

    A terminal shows them in place. A pipe gets each hit as it enters the top, or with --json
    every event. By line with --order newest, it prints each new line once, as `tail -f | grep`
    does. The session need not exist yet.

    \b
      ctxstream watch "disk full" -s logs
      ctxstream watch error --order newest
    """
    from ctxstream.cli.commands.querying import search_options
    from ctxstream.cli.commands.watching import Watch

    searching = search_options(query, options, as_json=as_json)
    async with connect(url, token) as client:
        await Watch(client, session, searching, as_json).run()
