"""The commands that read files: sift and push."""

from itertools import chain
from typing import Any

import click

from ctxstream.cli.commands import flags
from ctxstream.cli.display.terminal import show, tell
from ctxstream.cli.running import asynchronous


@click.command(cls=flags.QueryCommand)
@click.argument("file")
@click.argument("query")
@flags.ranking
@flags.reading
@flags.as_json
@asynchronous
async def sift(file: str, query: str, as_json: bool, **options: Any) -> None:
    """Search one file, with no server and nothing left behind.

    FILE may be - for standard input, and may end in .gz or .zst.

    \b
      ctxstream sift app.log "disk full"
      ctxstream sift design.json "checkout pay button" -k 3
      make 2>&1 | ctxstream sift - -Wall
    """
    from ctxstream.cli.commands.inputs import STDIN, Input, expanded, require_present
    from ctxstream.cli.commands.sifting import sift_file
    from ctxstream.cli.display.progress import Board, drawn, show_ranking

    file, *others = expanded(file)
    if others:
        raise click.UsageError("sift takes one FILE. To search several, push them to a server.")
    require_present(file)
    reading = {name: options.pop(name) for name in ("format", "encoding", "errors")}
    # Nothing is stored, so a path that cannot name a document need not be refused.
    name = file.encode(errors="replace")[-512:].decode(errors="ignore")
    source, board = Input(file, "stdin" if file == STDIN else name), Board()
    board.begin(source.name, source.size_bytes)
    with drawn(board, as_json=as_json) as is_drawn:
        searching = {"q": query, **flags.given(options)}
        ranking = await sift_file(source, reading, searching, board if is_drawn else None)
    show_ranking(ranking, as_json=as_json, with_ids=False)


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@flags.session
@click.option("-q", "--query", "q", metavar="QUERY", help="Rank the session while it uploads.")
@flags.top_k
@click.option("--name", metavar="NAME", help="The document's name. [default: PATH as given]")
@click.option("--append", is_flag=True, help="Add to a text or jsonl document.")
@flags.reading
@flags.as_json
@flags.server
@asynchronous
async def push(
    paths: tuple[str, ...],
    name: str | None,
    as_json: bool,
    url: str | None,
    token: str | None,
    **options: Any,
) -> None:
    """Upload files, folders or standard input (-).

    A document of the same name is replaced. An interrupted upload resumes by itself. In a folder,
    hidden files, links and binary files are skipped and reported.

    \b
      ctxstream push docs/ app.log.gz -s project
      ctxstream push design.json -q "pay button"
      tail -f app.log | ctxstream push - --name app.log --append
    """
    from ctxstream.cli.commands.inputs import STDIN, expanded, inputs_at, require_present
    from ctxstream.cli.commands.pushing import Push
    from ctxstream.cli.display.progress import drawn, show_ranking

    paths = tuple(chain.from_iterable(map(expanded, paths)))
    if name is not None and len(paths) > 1:
        raise click.UsageError("--name takes one PATH. Push the others separately.")
    if options["append"] and name is None and STDIN in paths:
        raise click.UsageError("To append standard input, say to which document with --name.")
    for path in paths:
        require_present(path)
    async with flags.connect(url, token) as client:
        job = Push(client, options, as_json)
        with drawn(job.board, as_json=as_json):
            await job.run(chain.from_iterable(inputs_at(path, name) for path in paths))
    if job.skipped or job.pushed + job.failed != 1:
        tell(job.summary)
    if job.last and (ranking := job.last["ranking"]) and not as_json:
        show("")
        show_ranking(ranking, as_json=False)
    if job.failed or not job.pushed:
        raise SystemExit(1)
