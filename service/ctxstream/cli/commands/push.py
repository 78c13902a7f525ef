"""`ctxstream push`: its flags, and which go together. The push itself is in pushing.py."""

import gc
from itertools import chain
from pathlib import Path
from typing import Any

import click

from ctxstream.cli import flags
from ctxstream.cli.running import asynchronous, importing
from ctxstream.formats.registry import APPENDING_FORMATS

_UPLOAD_FLAGS = ("session", "append", "piece_bytes", "format", "encoding", "errors")


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@flags.session
@click.option("-q", "--query", "q", metavar="QUERY", help="Rank the session while it uploads.")
@flags.query
@flags.top_k
@flags.by_line
@flags.every_page
@click.option("--name", metavar="NAME", help="The document's name. [default: PATH as given]")
@click.option("--append", is_flag=True, help=f"Add to a {' or '.join(APPENDING_FORMATS)} document.")
@click.option(
    "--piece-bytes",
    type=click.IntRange(min=1),
    metavar="N",
    help="Send files in pieces of this size, so that any format resumes midway.",
)
@click.option("--sync", is_flag=True, help="Remove the documents of files now gone or ignored.")
@click.option("--watch", is_flag=True, help="Keep pushing and syncing as the files change.")
@click.option("--no-ignore", is_flag=True, help="Also take what .gitignore leaves out.")
@click.option("-v", "--verbose", is_flag=True, help="List every file, the skipped ones too.")
@flags.reading
@flags.as_json
@flags.server
@asynchronous
async def push(
    paths: tuple[str, ...],
    name: str | None,
    q: str | None,
    is_all: bool,
    sync: bool,
    watch: bool,
    no_ignore: bool,
    verbose: bool,
    as_json: bool,
    url: str | None,
    token: str | None,
    **options: Any,
) -> None:
    """Upload files, folders or standard input (-).

    Only what has changed is sent. A document of the same name is replaced. An interrupted upload
    resumes by itself. In a folder, what git ignores, hidden files, links, locked files and those
    without text are skipped.

    \b
      ctxstream push docs/ manual.pdf app.log.gz -s project
      ctxstream push . --watch
      ctxstream push design.json -q "pay button"
      ctxstream push app.log --by pattern
      tail -f app.log | ctxstream push - --name app.log --append
    """
    with importing():
        from ctxstream.cli.commands.inputs import STDIN, expanded, is_stream, require_present
        from ctxstream.cli.commands.push_report import Report
        from ctxstream.cli.commands.push_target import Server
        from ctxstream.cli.commands.pushing import Push
        from ctxstream.cli.commands.querying import search_options
        from ctxstream.folders.walk import Root

    gc.set_threshold(100_000)  # what it keeps of each file is in no cycle, and slow to scan
    paths = tuple(chain.from_iterable(map(expanded, paths)))
    if name is not None and len(paths) > 1:
        raise click.UsageError("--name takes one PATH. Push the others separately.")
    if options["append"] and name is None and STDIN in paths:
        raise click.UsageError("To append standard input, say to which document with --name.")
    if options["append"] and options["piece_bytes"]:
        raise click.UsageError("Pieces cannot be appended. Leave out --append or --piece-bytes.")
    if not q and (options["typos"] or options["syntax"] == "boolean"):
        raise click.UsageError("--syntax and --typos are for a query. Add -q QUERY.")
    for path in paths:
        require_present(path)
    uploading = {flag: options.pop(flag) for flag in _UPLOAD_FLAGS}
    searching = {}
    if q is not None or flags.given(options).keys() - {"k"}:
        searching = search_options(q, options, as_json=as_json, is_all=is_all)
    has_folder = any(path != STDIN and Path(path).is_dir() for path in paths)
    if (sync or watch) and uploading["append"]:
        raise click.UsageError("--sync and --watch replace documents. Leave out --append.")
    if (sync or watch) and any(map(is_stream, paths)):
        raise click.UsageError("--sync and --watch are for files and folders, not for a pipe.")
    if watch and (searching or is_all or options["k"]):
        raise click.UsageError("--watch ranks nothing. Follow a query with `ctxstream watch`.")
    if (sync or no_ignore) and not has_folder:
        raise click.UsageError(f"{'--sync' if sync else '--no-ignore'} is for a folder. Name one.")
    roots = [Root(path, name) for path in paths]
    report = Report(paths, as_json=as_json, is_verbose=verbose)
    async with Server(url, token, uploading) as server:
        job = Push(server, report, uses_ignore_files=not no_ignore)
        await job.run(roots, searching, sync=sync or watch, is_all=is_all)
        if watch:
            await job.watch(roots)
    counts = report.tally.counts
    if counts["failed"] or not (counts["sent"] or counts["unchanged"] or sync):
        raise SystemExit(1)
