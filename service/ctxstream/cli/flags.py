"""The flags that several commands share, and how a query is told from a flag."""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar, get_args

import click

from ctxstream.formats.registry import FORMATS
from ctxstream.model.file import DecodeErrors

F = TypeVar("F", bound=Callable[..., Any])


class QueryCommand(click.Command):
    """A command whose query may start with a dash, as `-Wall` does.

    An unknown flag is taken for an argument, as long as the command still lacks one.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        params = self.get_params(ctx)
        options = {name: p for p in params if isinstance(p, click.Option) for name in p.opts}
        flags: list[str] = []
        words: list[str] = []
        rest = iter(args)
        for arg in rest:
            if arg == "--":
                words += rest
            elif arg in options and not options[arg].is_flag:
                if (value := next(rest, None)) is None:
                    return super().parse_args(ctx, args)
                flags += [arg, value]
            elif re.fullmatch(r"-[kC]\d+", arg) or arg.partition("=")[0] in options:
                flags.append(arg)
            else:
                words.append(arg)
        if len(words) <= sum(isinstance(p, click.Argument) for p in params):
            args = [*flags, "--", *words]
        elif not any(word.startswith("-") and word != "-" for word in words):
            ctx.fail("There are too many arguments. Put a query of several words in quotes.")
        return super().parse_args(ctx, args)


def _together(*decorators: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _parse_meta(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    meta = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"write KEY=VALUE, not {pair!r}.")
        try:
            meta[key] = json.loads(text, parse_constant=str)
        except ValueError:
            meta[key] = text
    return meta


server = _together(
    click.option(
        "--url", metavar="URL", help="The server. [default: CTXSTREAM_URL or http://127.0.0.1:8765]"
    ),
    click.option("--token", metavar="SECRET", help="A bearer token. [default: CTXSTREAM_TOKEN]"),
)
session = click.option(
    "-s", "--session", default="default", show_default=True, metavar="NAME", help="The session."
)
blend = click.option("--blend", is_flag=True, help="Weigh documents, the latest events and chat.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, as the HTTP API does.")
top_k = click.option(
    "-k",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="How many hits. [default: 10; a screen of patterns]",
)
query = _together(
    click.option(
        "--syntax",
        type=click.Choice(["plain", "boolean"]),
        help="With boolean, AND, OR, NOT and brackets are operators. [default: plain]",
    ),
    click.option("--typos", is_flag=True, help="Correct the words that the text lacks."),
)
reading = _together(
    click.option(
        "--format",
        type=click.Choice(list(FORMATS), case_sensitive=False),
        metavar="NAME",
        help=f"One of {', '.join(FORMATS)}. [default: by name and first bytes, else text]",
    ),
    click.option("--encoding", metavar="NAME", help="Such as windows-1252. [default: utf-8]"),
    click.option(
        "--errors",
        type=click.Choice(get_args(DecodeErrors)),
        help="What to do with bytes that do not decode. [default: strict]",
    ),
)
every_page = click.option(
    "--all", "is_all", is_flag=True, help="Print every match, not the first k."
)
by_line = _together(
    click.option(
        "--by",
        type=click.Choice(["passage", "line", "pattern", "auto"]),
        help="What a hit is. auto is line for logs and tables. [default: auto; passage in --json]",
    ),
    click.option(
        "--order",
        metavar="ORDER",
        help="score, newest, oldest, time, meta.KEY or -meta.KEY; by pattern also count or rarest."
        " [default: score; by pattern, count]",
    ),
    click.option(
        "--where",
        multiple=True,
        metavar="CONDITION",
        help="Such as level=error or 'status>=500'. If repeated, all must hold.",
    ),
    click.option("--since", metavar="TIME", help="From this time on: ISO 8601, or such as 15m."),
    click.option("--until", metavar="TIME", help="Before this time."),
    click.option("--pattern-id", metavar="ID", help="Only the lines of this pattern."),
    click.option(
        *("-C", "--context-lines"), type=int, metavar="N", help="Lines to print round each match."
    ),
    click.option("--histogram", is_flag=True, help="Also count the matches over time."),
)
ranking = _together(
    query,
    top_k,
    click.option(
        "--under", multiple=True, metavar="ID", help="Only within this node id or JSON pointer."
    ),
    by_line,
    click.option("--max-chars", type=int, metavar="N", help="A cap on the text returned."),
    click.option(
        "--snippet-chars", type=int, metavar="N", help="Text a hit. [default: 300; by line, 8192]"
    ),
    click.option("--related", type=click.Choice(["near", "tree"]), help="Add passages round hits."),
    click.option("--mode", metavar="NAME", help="A preset of search options."),
    click.option("--expand", is_flag=True, help="Add terms from the top hits to the query."),
    click.option("--rerank", is_flag=True, help="Blend in embedding similarity."),
    click.option("--k1", type=float, help="BM25: how long repeats keep counting. [default: 1.2]"),
    click.option("--b", type=float, help="BM25: how much length counts. [default: 0.75]"),
    click.option("--title-weight", type=float, help="The worth of a title match. [default: 0.75]"),
)
filters = _together(
    click.option("--document", multiple=True, metavar="NAME", help="Only this document, or glob."),
    click.option("--role", metavar="user|assistant|system", help="Only chunks with this role."),
    click.option(
        "--meta",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_parse_meta,
        help="Only chunks with this meta value, read as JSON if it is that.",
    ),
    click.option("--kind", metavar="document|chat|event", help="Only passages of this kind."),
    click.option("--state", metavar="complete", help="Only complete documents."),
    click.option("--context-ref", metavar="REF", help="Only the hits of an earlier --json answer."),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set. Sending the others too would override a mode's defaults."""
    return {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in options.items()
        if value is not False and value not in (None, (), {})
    }
