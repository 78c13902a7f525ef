"""`ctxstream read` and `outline`."""

from typing import TYPE_CHECKING, Any

import click

from ctxstream.cli import flags
from ctxstream.cli.display.terminal import harmless_text, show, show_json, tell
from ctxstream.cli.running import asynchronous, connect_for_queries

if TYPE_CHECKING:
    from ctxstream.model.replies import Excerpt


@click.command()
@click.argument("passage_id", required=False)
@flags.session
@click.option("-B", "--before", default=0, metavar="N", help="Passages to add before it.")
@click.option("-A", "--after", default=0, metavar="N", help="Passages to add after it.")
@click.option("--document", metavar="NAME", help="Read this document, in place of a passage.")
@click.option("--lines", metavar="N-M", help="Such as 120-180, 120, or 120- for the rest.")
@click.option("--page", metavar="N-M", help="Pages or slides, such as 3 or 3-5.")
@click.option("--cell", metavar="N-M", help="Cells of a notebook.")
@click.option("--sheet", metavar="NAME", help="A sheet. --lines then counts its rows.")
@click.option("--member", metavar="PATH", help="A file in an archive, or an attachment.")
@click.option("--node", metavar="ID", help="A node id, a Figma link or a JSON pointer.")
@click.option("--depth", type=int, metavar="N", help="Levels below the node. [default: all]")
@click.option("--max-chars", type=int, metavar="N", help="How much to print. [default: 20000]")
@click.option("--cursor", metavar="CURSOR", help="Go on where an earlier read was cut.")
@flags.as_json
@flags.server
@asynchronous
async def read(
    passage_id: str | None,
    session: str,
    before: int,
    after: int,
    document: str | None,
    as_json: bool,
    url: str | None,
    token: str | None,
    **place: Any,
) -> None:
    """Print a passage by the id that search shows, or a part of a document.

    \b
      ctxstream read 1f46f6296d73babe.52 -s logs --before 1 --after 1
      ctxstream read --document app.log --lines 120-180
      ctxstream read --document manual.pdf --page 12-14
      ctxstream read --document design.json --node 12:34 --depth 2
    """
    from ctxstream.cli.display import layout

    if document is not None:
        if passage_id is not None:
            raise click.UsageError("Give a PASSAGE_ID or --document, not both.")
        if before or after:
            raise click.UsageError("--before and --after are for a PASSAGE_ID. Use --lines.")
        async with connect_for_queries(url, token) as client:
            excerpt = await client.read_document(document, session=session, **place)
        if as_json:
            show_json(excerpt)
        else:
            _show_excerpt(excerpt)
        return
    if given := [name for name, value in place.items() if value is not None]:
        flag = "--" + given[0].replace("_", "-")
        raise click.UsageError(f"{flag} needs --document NAME, in place of a PASSAGE_ID.")
    if passage_id is None:
        raise click.UsageError("Missing argument 'PASSAGE_ID', or --document NAME.")
    async with connect_for_queries(url, token) as client:
        reply = await client.read(passage_id, session=session, before=before, after=after)
    if as_json:
        show_json(reply)
    else:
        show("\n\n".join(map(layout.passage_text, reply["passages"])))


def _show_excerpt(excerpt: "Excerpt") -> None:
    from ctxstream.cli.display.results import tell_notes

    if text := harmless_text(excerpt["text"].removesuffix("\r")):
        show(text.removesuffix("\n"))
    tell_notes(excerpt["notes"])
    if cursor := excerpt["next_cursor"]:
        tell(f"The text was cut. Repeat the command with --cursor {cursor}, or raise --max-chars.")


@click.command()
@click.argument("document", metavar="NAME")
@flags.session
@click.option("--depth", type=int, metavar="N", help="How many levels. [default: 2]")
@click.option("--node", metavar="ID", help="Only what is below this node id or JSON pointer.")
@flags.as_json
@flags.server
@asynchronous
async def outline(
    document: str, as_json: bool, url: str | None, token: str | None, **options: Any
) -> None:
    """List a document's layers, headings, sheets, members or keys.

    Each has a place to pass to `ctxstream read --document NAME`.

    \b
      ctxstream outline design.json
      ctxstream outline api.json --node /paths --depth 1
    """
    from ctxstream.cli.display import layout
    from ctxstream.cli.display.results import tell_notes

    entries, cursor = [], None
    async with connect_for_queries(url, token) as client:
        while True:
            page = await client.outline(document, cursor=cursor, **options)
            if as_json:
                entries += page["entries"]
            elif page["entries"]:
                show("\n".join(map(layout.entry_text, page["entries"])))
            if not (cursor := page["next_cursor"]):
                break
    if as_json:
        show_json({**page, "entries": entries})
    else:
        tell_notes(page["notes"])
