"""`ctxstream push`. The uploads themselves are in pushing.py."""

from functools import partial
from itertools import chain
from typing import Any

import click

from ctxstream.cli import flags
from ctxstream.cli.display.terminal import show, tell
from ctxstream.cli.running import asynchronous, connect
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
@flags.reading
@flags.as_json
@flags.server
@asynchronous
async def push(
    paths: tuple[str, ...],
    name: str | None,
    q: str | None,
    is_all: bool,
    as_json: bool,
    url: str | None,
    token: str | None,
    **options: Any,
) -> None:
    """Upload files, folders or standard input (-).

    A document of the same name is replaced. An interrupted upload resumes by itself. In a folder,
    hidden files, links, locked files and those without text are skipped and reported.

    \b
      ctxstream push docs/ manual.pdf app.log.gz -s project
      ctxstream push design.json -q "pay button"
      ctxstream push app.log --by pattern
      tail -f app.log | ctxstream push - --name app.log --append
    """
    from ctxstream.cli.commands.inputs import STDIN, expanded, inputs_at, require_present
    from ctxstream.cli.commands.pushing import Push
    from ctxstream.cli.commands.querying import checked, rolling_options, search_options, show_pages
    from ctxstream.cli.display.progress import drawn
    from ctxstream.cli.display.results import Results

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
    async with connect(url, token) as client:
        ask = partial(client.search, session=uploading["session"])
        searching = searching and await checked(ask, searching)
        rolling = rolling_options(searching)
        job = Push(client, uploading | rolling, as_json)
        with drawn(job.progress, as_json=as_json):
            await job.run(chain.from_iterable(inputs_at(path, name) for path in paths))
        if job.skipped or job.pushed + job.failed != 1:
            tell(job.summary)
        is_in_receipt = rolling == searching and not is_all
        if job.last_receipt and searching and not (as_json and is_in_receipt):
            first = (is_in_receipt and job.last_receipt["ranking"]) or await ask(**searching)
            if not as_json:
                show("")
            again = partial(ask, **searching) if is_all else None
            results = None if as_json else Results(corrects_typos=options["typos"])
            await show_pages(first, again, results)
    if job.failed or not job.pushed:
        raise SystemExit(1)
