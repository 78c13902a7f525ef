"""`ctxstream run`. The other run_*.py modules do the work, starting from run_job.py."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from ctxstream.cli import flags
from ctxstream.cli.display.failures import explain
from ctxstream.cli.display.terminal import harmless
from ctxstream.errors import CtxstreamError

_OWN_FAILURE = 125
"""The exit status when the command was not run through a fault of ours, as in `env` and `nice`."""
_SNIPPET_CHARS = 1000
_SHAPING_OPTIONS = {"syntax", "typos", "k", "context_lines", "max_chars", "snippet_chars"}
"""These choose no lines by themselves."""


@contextmanager
def _with_own_status() -> Iterator[None]:
    try:
        try:
            yield
        except (CtxstreamError, OSError) as error:
            message = f"{harmless(explain(error))} The command was not run."
            raise click.ClickException(message) from None
    except click.ClickException as error:
        error.show()
        raise SystemExit(_OWN_FAILURE) from None


class _RunCommand(click.Command):
    """Its flags end where the command begins, and its own failures have a status of their own."""

    allow_interspersed_args = False

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _with_own_status():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _with_own_status():
            if "--" in ctx.params.values():
                ctx.fail("The option before -- needs a value.")
            return super().invoke(ctx)


@click.command(cls=_RunCommand)
@click.argument("command", nargs=-1, required=True, metavar="-- COMMAND...")
@click.option("-q", "--query", "q", metavar="QUERY", help="Print the lines that match this.")
@click.option(
    "--tail",
    type=click.IntRange(0, 1000),
    default=10,
    show_default=True,
    metavar="N",
    help="How many of the last lines to print.",
)
@click.option("--name", metavar="NAME", help="The document to replace. [default: a new one]")
@flags.session
@flags.query
@flags.top_k
@flags.by_line
@click.option("--max-chars", type=int, metavar="N", help="A cap on the matches' text.")
@click.option(
    "--snippet-chars", type=int, metavar="N", help=f"Text a match. [default: {_SNIPPET_CHARS}]"
)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--url",
    envvar="CTXSTREAM_URL",
    metavar="URL",
    help="The server. [default: CTXSTREAM_URL, or the local one, started if need be]",
)
@click.option("--token", metavar="SECRET", help="A bearer token. [default: CTXSTREAM_TOKEN]")
def run(
    command: tuple[str, ...],
    tail: int,
    name: str | None,
    session: str,
    as_json: bool,
    url: str | None,
    token: str | None,
    **options: Any,
) -> None:
    """Run a command, store its output, and print only the matching and the last lines.

    No shell is used. The exit status is the command's, or 125 if ctxstream could not begin.

    \b
      ctxstream run -q "error failed" -- make -j8
      ctxstream run -q FAILED -C 3 --name tests.log -- pytest -x
      ctxstream run --tail 3 -- sh -c 'npm ci && npm run build'
    """
    if name and "*" in name:
        raise click.UsageError("--name cannot hold *, which a search takes for a wildcard.")
    searching = _search_options(flags.given(options))

    from ctxstream.cli.commands.run_job import Job, run_and_exit
    from ctxstream.cli.commands.run_storing import Destination

    destination = Destination(url, token, session, name, program=command[0])
    run_and_exit(Job(command, destination, searching, tail), as_json)


def _search_options(given: dict[str, Any]) -> dict[str, Any]:
    if not given:
        return {}
    if not given.get("q", "-").strip():
        raise click.UsageError("The query is empty. Leave out -q to print only the last lines.")
    if given.keys() <= _SHAPING_OPTIONS:
        raise click.UsageError("The options of a search need a query. Add -q QUERY.")
    if given.get("by", "auto") == "auto":
        given["by"] = "pattern" if given.get("order") in ("count", "rarest") else "line"
    return {"snippet_chars": _SNIPPET_CHARS, **given}
