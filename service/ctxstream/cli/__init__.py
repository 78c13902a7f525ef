"""The `ctxstream` command. Commands import what is slow to load only once they run."""

import io
import signal
import sys
from typing import Any

import click

from ctxstream.cli.commands.contents import ls, rm
from ctxstream.cli.commands.migrate import migrate
from ctxstream.cli.commands.push import push
from ctxstream.cli.commands.put_node import put_node
from ctxstream.cli.commands.read import outline, read
from ctxstream.cli.commands.run import run
from ctxstream.cli.commands.search import search, watch
from ctxstream.cli.commands.server import backup, check, rebuild, serve, token
from ctxstream.cli.commands.sift import sift
from ctxstream.cli.display.failures import explain
from ctxstream.cli.display.terminal import harmless
from ctxstream.cli.mcp.command import mcp
from ctxstream.cli.running import exit_by_signal
from ctxstream.errors import CtxstreamError

_COMMANDS_WITH_WILDCARDS = {"sift", "push", "search", "watch", "run", "token"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which they were added, where click would sort them."""
        return list(self.commands)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        """On Windows click would expand every argument, and turn the query `disk*` into paths."""
        may_expand = _COMMANDS_WITH_WILDCARDS.isdisjoint(sys.argv[1:2])
        kwargs.setdefault("windows_expand_args", may_expand)
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Documents may hold characters that the locale's encoding lacks.
            sys.stdout.reconfigure(encoding="utf-8", errors="replace")
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            exit_by_signal(signal.SIGINT)
        except BrokenPipeError:
            raise  # click ends quietly, as `| head` expects
        except (CtxstreamError, OSError) as error:
            place = f"{name}: " if (name := getattr(error, "filename", None)) else ""
            raise click.ClickException(harmless(place + explain(error))) from None


@click.group(cls=_Commands, context_settings={"max_content_width": 100})
@click.version_option(package_name="ctxstream", message="ctxstream %(version)s")
def main() -> None:
    """Stream large documents in, and get the passages that matter back.

    \b
    Search one file, with no server:
      ctxstream sift app.log "disk full"

    \b
    Or keep a server running, and push to it:
      ctxstream serve
      ctxstream push docs/ app.log
      ctxstream search "disk full"
    """


for command in (
    *(sift, serve, push, run, search, watch, read, outline, put_node, ls, rm, mcp),
    *(token, backup, check, rebuild, migrate),
):
    main.add_command(command)
