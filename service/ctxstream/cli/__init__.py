"""The `ctxstream` command. Commands import what is slow to load only once they run."""

import io
import signal
import sys
from typing import Any

import click

from ctxstream.cli.commands.files import push, sift
from ctxstream.cli.commands.listing import ls, rm
from ctxstream.cli.commands.migrate import migrate
from ctxstream.cli.commands.operating import backup, check, rebuild, serve, token
from ctxstream.cli.commands.searching import read, search, watch
from ctxstream.cli.display.failures import explain
from ctxstream.cli.display.terminal import harmless
from ctxstream.cli.mcp.command import mcp
from ctxstream.cli.running import die_of
from ctxstream.errors import CtxstreamError

_TAKE_PATTERNS = {"sift", "push", "search", "watch", "token"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        """On Windows click would expand every argument, and turn the query `disk*` into paths."""
        kwargs.setdefault("windows_expand_args", _TAKE_PATTERNS.isdisjoint(sys.argv[1:2]))
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(
                encoding="utf-8", errors="replace"
            )  # documents hold more than a locale may
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            die_of(signal.SIGINT)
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


for command in (sift, serve, push, search, watch, read, ls, rm, mcp, token, backup, check, rebuild):
    main.add_command(command)
main.add_command(migrate)
