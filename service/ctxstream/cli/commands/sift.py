"""`ctxstream sift`. Its engine is in scratch.py, and the reading in sifting.py."""

from functools import partial
from pathlib import Path
from typing import Any

import click

from ctxstream.cli import flags
from ctxstream.cli.running import asynchronous, importing


@click.command(cls=flags.QueryCommand)
@click.argument("file", metavar="PATH")
@click.argument("query", required=False)
@flags.ranking
@flags.every_page
@click.option("--no-ignore", is_flag=True, help="Also take what .gitignore leaves out.")
@click.option("--verbose", is_flag=True, help="List the files of a folder that were skipped.")
@flags.reading
@flags.as_json
@asynchronous
async def sift(
    file: str,
    query: str | None,
    is_all: bool,
    no_ignore: bool,
    verbose: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Search a file or a folder, with no server and nothing left behind.

    PATH may be - for standard input. A file may be compressed, or an archive. Of a folder, it
    takes the files that push would.

    \b
      ctxstream sift app.log "disk full"
      ctxstream sift app.log --by pattern
      ctxstream sift api.jsonl --where 'status>=500' --since 1h --all
      ctxstream sift manual.pdf "reset the router"
      ctxstream sift design.json "checkout pay button" -k 3
      ctxstream sift src parse_header
      make 2>&1 | ctxstream sift - -Wall
    """
    with importing():
        from ctxstream.cli.commands.inputs import STDIN, expanded, require_present
        from ctxstream.cli.commands.querying import search_options, show_pages
        from ctxstream.cli.commands.scratch import open_scratch
        from ctxstream.cli.commands.sifting import Sift
        from ctxstream.cli.display.results import Results

    path, *others = expanded(file)
    if others:
        raise click.UsageError("sift takes one PATH. Name their folder, or push them to a server.")
    reading = {name: options.pop(name) for name in ("format", "encoding", "errors")}
    searching = search_options(query, options, as_json=as_json, is_all=is_all)
    require_present(path)
    is_folder = path != STDIN and Path(path).is_dir()
    if (no_ignore or verbose) and not is_folder:
        raise click.UsageError(f"{'--verbose' if verbose else '--no-ignore'} is for a folder.")
    async with open_scratch() as scratch:
        await scratch.check(searching)
        job = Sift(scratch, reading, searching, as_json)
        first = await (job.folder(path, no_ignore, verbose) if is_folder else job.file(path))
        results = None if as_json else Results(corrects_typos=options["typos"], with_ids=False)
        await show_pages(first, partial(scratch.search, **searching) if is_all else None, results)
