"""`ctxstream serve`, `token`, `backup`, `check` and `rebuild`: operating a server."""

import json
import secrets
from pathlib import Path

import click

from ctxstream.cli import flags
from ctxstream.cli.display.failures import explain
from ctxstream.cli.display.terminal import harmless, show, show_json
from ctxstream.cli.running import asynchronous, connect


@click.command()
@click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="A TOML settings file."
)
@click.option("--host", metavar="HOST", help="The address to listen on. [default: 127.0.0.1]")
@click.option("--port", type=int, metavar="N", help="0 takes a free one. [default: 8765]")
@click.option("--db", metavar="PATH|URL", help="The database. [default: in your data folder]")
def serve(config: Path | None, host: str | None, port: int | None, db: str | None) -> None:
    """Run the server, until Ctrl-C or SIGTERM.

    Settings come from flags, then CTXSTREAM_<SECTION>__<KEY>, then the file.

    \b
      ctxstream serve
      ctxstream serve --config ctxstream.toml --db search.db
    """
    from ctxstream.api.process import server
    from ctxstream.settings import load_settings

    settings = load_settings(config, {"server": {"host": host, "port": port}, "store": {"db": db}})
    server.serve(settings, lambda ready: show(f"ctxstream is listening on {ready.url}"))


@click.command()
@click.argument("name", default="client")
@click.option(
    *("-s", "--session", "sessions"),
    multiple=True,
    default=["*"],
    metavar="PATTERN",
    help="Sessions that it covers; repeatable.  [default: *]",
)
@click.option(
    *("--right", "rights"),
    multiple=True,
    default=["read", "write"],
    type=click.Choice(["read", "write", "history", "admin"]),
    help="What it may do; repeatable.  [default: read, write]",
)
@click.option("--json", "as_json", is_flag=True, help="Print the secret and the settings as JSON.")
def token(name: str, sessions: tuple[str, ...], rights: tuple[str, ...], as_json: bool) -> None:
    """Make a secret for a client, and the settings that admit it.

    The first line is the secret, which is stored nowhere. Paste the rest into the server's settings
    file, and restart the server.

    \b
      ctxstream token exporter -s 'design-*' --right write
    """
    from pydantic import ValidationError

    from ctxstream.engine.service import digest_of
    from ctxstream.settings import Token

    secret = f"ctx_{secrets.token_hex(24)}"
    entry = {
        "name": harmless(name),
        "sha256": digest_of(secret),
        "sessions": sessions,
        "rights": rights,
    }
    try:
        Token.model_validate(entry)
    except ValidationError:
        message = "use letters, digits, '.', '_' and '-', with * and ? as wildcards."
        raise click.BadParameter(message, param_hint="--session") from None
    if as_json:
        show_json({"secret": secret, **entry})
        return
    show(f"{secret}\n\n# The line above is the secret. The server's settings get only this:")
    show("[[auth.tokens]]")
    for key, value in entry.items():
        show(f"{key} = {json.dumps(value, ensure_ascii=False)}")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@flags.server
@asynchronous
async def backup(file: Path, force: bool, url: str | None, token: str | None) -> None:
    """Save a consistent copy of a running server's database.

    To restore it, serve the copy with --db. With tokens set, this needs the admin right.

    \b
      ctxstream backup monday.db
    """
    from ctxstream.cli.display.layout import size

    if file.exists() and not force:
        raise click.ClickException(f"{harmless(file)} exists. Pass --force to replace it.")
    async with connect(url, token) as client:
        try:
            await client.backup(file)
        except OSError as error:
            raise click.ClickException(harmless(f"Cannot write {file}: {explain(error)}")) from None
    show(f"Saved {size(file.stat().st_size)} to {harmless(file)}.")


@click.command()
@flags.as_json
@flags.server
@asynchronous
async def check(as_json: bool, url: str | None, token: str | None) -> None:
    """Compare a server's index with its stored passages.

    It exits with 1 if it finds problems. With tokens set, this needs the admin right.

    \b
      ctxstream check || ctxstream rebuild
    """
    from ctxstream.cli.display.layout import counted

    async with connect(url, token) as client:
        report = await client.check()
    checked = f"Checked {counted(report['passages'], 'passage')}"
    if as_json:
        show_json(report)
    elif report["ok"]:
        show(f"{checked}: no problems.")
    else:
        show("\n".join(map(harmless, report["problems"])))
        problems = counted(len(report["problems"]), "problem")
        show(f"{checked}: {problems}. `ctxstream rebuild` makes the index anew.")
    if not report["ok"]:
        raise SystemExit(1)


@click.command()
@flags.as_json
@flags.server
@asynchronous
async def rebuild(as_json: bool, url: str | None, token: str | None) -> None:
    """Index all of a server's stored passages anew.

    With tokens set, this needs the admin right.

    \b
      ctxstream rebuild
    """
    from ctxstream.cli.display.layout import counted

    async with connect(url, token) as client:
        report = await client.rebuild()
    if as_json:
        show_json(report)
    else:
        show(f"Indexed {counted(report['passages'], 'passage')} anew.")
