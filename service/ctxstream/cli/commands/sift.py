"""`ctxstream sift`. The search itself is in sifting.py."""

from functools import partial
from typing import Any

import click

from ctxstream.cli import flags
from ctxstream.cli.running import asynchronous, importing

_DRAW_AFTER_S = 0.25
"""A small file is done by then, and need not wait for the display to load."""


@click.command(cls=flags.QueryCommand)
@click.argument("file")
@click.argument("query", required=False)
@flags.ranking
@flags.every_page
@flags.reading
@flags.as_json
@asynchronous
async def sift(file: str, query: str | None, is_all: bool, as_json: bool, **options: Any) -> None:
    """Search one file, with no server and nothing left behind.

    FILE may be - for standard input. It may be compressed, or an archive.

    \b
      ctxstream sift app.log "disk full"
      ctxstream sift app.log --by pattern
      ctxstream sift api.jsonl --where 'status>=500' --since 1h --all
      ctxstream sift manual.pdf "reset the router"
      ctxstream sift design.json "checkout pay button" -k 3
      make 2>&1 | ctxstream sift - -Wall
    """
    with importing():
        from ctxstream.cli.commands.inputs import STDIN, Input, expanded, require_present
        from ctxstream.cli.commands.querying import rolling_options, search_options, show_pages
        from ctxstream.cli.commands.sifting import open_scratch
        from ctxstream.cli.display.progress import ProgressView, drawn
        from ctxstream.cli.display.results import Results, tell_what_was_not_read

    file, *others = expanded(file)
    if others:
        raise click.UsageError("sift takes one FILE. To search several, push them to a server.")
    reading = {name: options.pop(name) for name in ("format", "encoding", "errors")}
    searching = search_options(query, options, as_json=as_json, is_all=is_all)
    require_present(file)
    # A document's name is at most 512 bytes of UTF-8. Nothing is kept, so make the path fit.
    name = file.encode(errors="replace")[-512:].decode(errors="ignore")
    source, progress = Input(file, "stdin" if file == STDIN else name), ProgressView()
    progress.begin(source.name, source.size_bytes)
    async with open_scratch() as scratch:
        await scratch.check(searching)
        with drawn(progress, as_json=as_json, after_s=_DRAW_AFTER_S) as is_drawn:
            rolling = rolling_options(searching) if is_drawn else {}
            receipt = await scratch.read(source, reading | rolling, progress if is_drawn else None)
            first = (rolling == searching and receipt["ranking"]) or await scratch.search(
                **searching
            )
        tell_what_was_not_read(receipt)
        results = None if as_json else Results(corrects_typos=options["typos"], with_ids=False)
        await show_pages(first, partial(scratch.search, **searching) if is_all else None, results)
