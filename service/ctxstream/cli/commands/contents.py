"""`ctxstream ls` and `rm`: a server's sessions and documents."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import click

from ctxstream.cli import flags
from ctxstream.cli.display.failures import explain
from ctxstream.cli.display.terminal import show, show_json, tell
from ctxstream.cli.running import asynchronous, connect, connect_for_queries
from ctxstream.errors import NotFound


@click.command()
@click.argument("session", required=False)
@click.option("-s", "--session", "by_flag", metavar="NAME", help="The same as SESSION.")
@flags.as_json
@flags.server
@asynchronous
async def ls(
    session: str | None, by_flag: str | None, as_json: bool, url: str | None, token: str | None
) -> None:
    """List the sessions, or one session's documents.

    \b
      ctxstream ls
      ctxstream ls default
    """
    from ctxstream.cli.display.layout import size, state_text, table

    session = by_flag if session is None else session
    key = "sessions" if session is None else "documents"
    async with connect_for_queries(url, token) as client:
        if session is None:
            found = await _all_pages(client.list_sessions, key)
        else:
            found = await _all_pages(partial(client.list_documents, session), key)
    if as_json:
        show_json({key: found, "next_cursor": None})
    elif not found:
        tell(f"No {key} yet. Add a file with `ctxstream push`.")
    elif session is None:
        rows = [
            (f"{s['documents']:,}", f"{s['passages']:,}", size(s["bytes"]), s["session"])
            for s in found
        ]
        show(table([("DOCUMENTS", "PASSAGES", "SIZE", "SESSION"), *rows]))
    else:
        rows = [
            (state_text(d), f"{d['passages']:,}", size(d["bytes"]), d["document"]) for d in found
        ]
        show(table([("STATE", "PASSAGES", "SIZE", "DOCUMENT"), *rows]))


@click.command()
@click.argument("documents", nargs=-1, metavar="[DOCUMENT]...")
@flags.session
@click.option("--all", "is_all", is_flag=True, help="Remove the session and all its documents.")
@click.option(
    "--node", "nodes", multiple=True, metavar="ID", help="Remove only this node and all below it."
)
@flags.server
@asynchronous
async def rm(
    documents: tuple[str, ...],
    session: str,
    is_all: bool,
    nodes: tuple[str, ...],
    url: str | None,
    token: str | None,
) -> None:
    """Remove documents, nodes of one document, or a whole session.

    \b
      ctxstream rm app.log -s logs
      ctxstream rm design.json --node 12:34
      ctxstream rm --all -s logs
    """
    if nodes and (is_all or len(documents) != 1):
        raise click.UsageError("--node takes one DOCUMENT, and no --all.")
    if is_all == bool(documents):
        raise click.UsageError("Name the documents to remove, or pass --all for the whole session.")
    is_any_missing = False
    async with connect(url, token) as client:
        if is_all:
            await client.delete_session(session)
        remove = partial(client.delete_node, documents[0]) if nodes else client.delete_document
        for name in nodes or documents:
            try:
                await remove(name, session=session)
            except NotFound as error:
                tell(f"Error: {explain(error)}")
                is_any_missing = True
    if is_any_missing:
        raise SystemExit(1)


async def _all_pages(fetch: Callable[..., Awaitable[Any]], key: str) -> list[Any]:
    page = await fetch(limit=1000)
    found = list(page[key])
    while page["next_cursor"]:
        page = await fetch(limit=1000, cursor=page["next_cursor"])
        found += page[key]
    return found
