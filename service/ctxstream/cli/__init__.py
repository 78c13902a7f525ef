"""The `ctxstream` command."""

from pathlib import Path

import click

from ctxstream.errors import CtxstreamError


@click.group()
def main() -> None:
    """Stream large documents in, and get the passages that matter back."""


@main.command()
@click.option("--config", type=click.Path(path_type=Path), help="A TOML settings file.")
@click.option("--host", help="The address to listen on.")
@click.option("--port", type=int, help="The port to listen on; 0 takes a free one.")
@click.option("--db", help="The database file.")
def serve(config: Path | None, host: str | None, port: int | None, db: str | None) -> None:
    """Run the server."""
    from ctxstream.api import server
    from ctxstream.settings import load_settings

    try:
        settings = load_settings(
            config, {"server": {"host": host, "port": port}, "store": {"db": db}}
        )
        server.serve(settings, lambda ready: click.echo(f"ctxstream is listening on {ready.url}"))
    except CtxstreamError as error:
        raise click.ClickException(error.message) from None
