"""`ctxstream sift`. The search itself is in sifting.py."""

from typing import Any

import click

from ctxstream.cli import flags
from ctxstream.cli.running import asynchronous, importing

_DRAW_AFTER_S = 0.25
"""A small file is done by then, and need not wait for the display to load."""


@click.command(cls=flags.QueryCommand)
@click.argument("file")
@click.argument("query")
@flags.ranking
@flags.reading
@flags.as_json
@asynchronous
async def sift(file: str, query: str, as_json: bool, **options: Any) -> None:
    """Search one file, with no server and nothing left behind.

    FILE may be - for standard input. It may be compressed, or an archive.

    \b
      ctxstream sift app.log "disk full"
      ctxstream sift manual.pdf "reset the router"
      ctxstream sift design.json "checkout pay button" -k 3
      make 2>&1 | ctxstream sift - -Wall
    """
    with importing():
        from ctxstream.cli.commands.inputs import STDIN, Input, expanded, require_present
        from ctxstream.cli.commands.sifting import sift_file
        from ctxstream.cli.display.progress import ProgressView, drawn
        from ctxstream.cli.display.results import show_ranking, tell_what_was_not_read

    file, *others = expanded(file)
    if others:
        raise click.UsageError("sift takes one FILE. To search several, push them to a server.")
    require_present(file)
    reading = {name: options.pop(name) for name in ("format", "encoding", "errors")}
    # A document's name is at most 512 bytes of UTF-8. Nothing is kept, so make the path fit.
    name = file.encode(errors="replace")[-512:].decode(errors="ignore")
    source, progress = Input(file, "stdin" if file == STDIN else name), ProgressView()
    progress.begin(source.name, source.size_bytes)
    with drawn(progress, as_json=as_json, after_s=_DRAW_AFTER_S) as is_drawn:
        searching = {"q": query, **flags.given(options)}
        receipt, ranking = await sift_file(
            source, reading, searching, progress if is_drawn else None
        )
    tell_what_was_not_read(receipt)
    show_ranking(ranking, as_json=as_json, with_ids=False)
