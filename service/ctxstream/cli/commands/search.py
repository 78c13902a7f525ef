"""`ctxstream search` and `watch`."""

from contextlib import aclosing
from typing import Any, cast

import click

from ctxstream.cli import flags
from ctxstream.cli.display.terminal import show, show_json, tell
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
@flags.as_json
@flags.server
@asynchronous
async def search(
    query: str | None,
    sessions: tuple[str, ...],
    as_json: bool,
    url: str | None,
    token: str | None,
    **options: Any,
) -> None:
    """Search what has been pushed.

    Words are alternatives. "A phrase" and +word are required, -word is excluded, and word* is a
    prefix.

    \b
      ctxstream search "connection timeout"
      ctxstream search '"disk full" -debug' -s web -s db -k 3
      ctxstream search error --document app.log --order newest --json
    """
    from ctxstream.cli.display.results import show_ranking

    if query is None and not flags.given(options):
        raise click.UsageError("Missing argument 'QUERY'.")
    async with connect_for_queries(url, token) as client:
        ranking = await client.search(query, session=sessions, **flags.given(options))
    named = {*sessions, *(hit["session"] for hit in ranking["hits"])}
    show_ranking(ranking, as_json=as_json, with_sessions=len(named) > 1)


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
    every event. The session need not exist yet.

    \b
      ctxstream watch "disk full" -s logs
      ctxstream watch error --order newest -k 20
    """
    from ctxstream.cli.display import layout
    from ctxstream.cli.display.progress import ProgressView, drawn
    from ctxstream.cli.display.results import tell_notes
    from ctxstream.model.replies import Note, Ranking

    if query is None and not flags.given(options):
        raise click.UsageError("Missing argument 'QUERY'.")
    progress = ProgressView(f"Watching {session}: {query or ''}")
    shown: set[str] = set()
    told: list[Note] = []
    async with (
        connect(url, token) as client,
        aclosing(client.watch(query, session=session, **flags.given(options))) as events,
    ):
        with drawn(progress, as_json=as_json, stays=True) as is_drawn:
            async for event in events:
                progress.take(event)
                if as_json:
                    show_json(event)
                elif event["event"] == "error":
                    tell(event["error"]["message"])
                elif event["event"] == "ranking":
                    tell_notes([note for note in event.get("notes", ()) if note not in told])
                    told = event.get("notes", [])
                    new = [hit for hit in event["hits"] if hit["passage_id"] not in shown]
                    shown = {hit["passage_id"] for hit in event["hits"]}
                    if new and not is_drawn:
                        show(layout.ranking_text(cast(Ranking, {**event, "hits": new})) + "\n")
