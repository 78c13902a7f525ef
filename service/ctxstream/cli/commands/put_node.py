"""`ctxstream put-node`."""

from typing import Any

import click

from ctxstream.cli import flags
from ctxstream.cli.display.terminal import show, show_json
from ctxstream.cli.running import asynchronous, connect


@click.command("put-node")
@click.argument("document")
@click.argument("node_id")
@click.argument("file")
@flags.session
@click.option("--parent-id", metavar="ID", help="Add the node under this one, or move it there.")
@click.option("--generation", metavar="ID", help="Change this version of the document or none.")
@flags.as_json
@flags.server
@asynchronous
async def put_node(
    document: str,
    node_id: str,
    file: str,
    as_json: bool,
    url: str | None,
    token: str | None,
    **options: Any,
) -> None:
    """Replace, add or move one node, with no new upload.

    FILE, or - for standard input, holds JSON: a Figma node with all below it, or a chunk without
    chunk_id.

    \b
      ctxstream put-node design.json 12:34 button.json
      ctxstream put-node design.json 12:99 - --parent-id 12:30 < badge.json
    """
    from ctxstream.cli.commands.inputs import Input, require_present
    from ctxstream.cli.display import layout
    from ctxstream.client.sources import open_source

    require_present(file)
    async with open_source(Input(file, document).source) as source:
        node = b"".join([data async for data in source.pieces(0)])
    async with connect(url, token) as client:
        receipt = await client.put_node(document, node_id, node, **options)
    if as_json:
        show_json(receipt)
    else:
        show(layout.receipt_text(receipt))
