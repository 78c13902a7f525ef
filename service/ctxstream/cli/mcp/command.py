"""`ctxstream mcp`."""

from pathlib import Path

import click


@click.command()
@click.option(
    "--url",
    envvar="CTXSTREAM_URL",
    help="The server to use. Default: the local one, started in the background if need be.",
)
@click.option("--token", envvar="CTXSTREAM_TOKEN", help="A bearer token.")
@click.option(
    "--root",
    "roots",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder whose files the agent may ingest; repeatable. Default: the working folder.",
)
def mcp(url: str | None, token: str | None, roots: tuple[Path, ...]) -> None:
    """Serve an agent over standard input and output, by the Model Context Protocol.

    The agent's host starts this command. Name it in the host's settings, as in the first example.

    \b
      claude mcp add --transport stdio ctxstream -- ctxstream mcp
      ctxstream mcp --root . --root /var/log
      ctxstream mcp --url http://127.0.0.1:8765
    """
    import asyncio

    from ctxstream.cli.mcp.stdio import serve_stdio

    asyncio.run(serve_stdio(url, token, roots or [Path.cwd()]))
