"""A progress bar and a top-K, redrawn in place. Off a terminal nothing is drawn."""

from asyncio import CancelledError, get_running_loop
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, cast

from ctxstream.cli.display import layout, lines
from ctxstream.cli.display.terminal import harmless, is_interactive
from ctxstream.model.replies import Event, Ranking

if TYPE_CHECKING:
    from rich.console import RenderableType

_MAX_NAME_CHARS = 30

DRAW_AFTER_S = 0.25
"""A small file is done by then, and need not wait for the display to load."""


class ProgressView:
    """An upload's progress and the latest ranking. Events update it, and `drawn` displays it."""

    def __init__(self, heading: str = "") -> None:
        self.ranking: Ranking | None = None
        self._heading = heading
        self._total_bytes: int | None = None
        self._done_bytes: int | None = None
        self._counted: tuple[int, int] | None = None

    @property
    def has_ack(self) -> bool:
        return bool(self._done_bytes)

    def begin(self, document: str, total_bytes: int | None) -> None:
        is_long = len(document) > _MAX_NAME_CHARS
        self._heading = f"…{document[1 - _MAX_NAME_CHARS :]}" if is_long else document
        self._total_bytes, self._done_bytes = total_bytes, 0

    def count(self, done: int, total: int) -> None:
        """Show how far a push of many files has come, while no single upload is shown."""
        self._counted = done, total

    def end(self) -> None:
        if self._counted:
            self._heading, self._done_bytes = "", None

    def take(self, event: Event) -> None:
        if event["event"] == "ranking":
            self.ranking = cast(Ranking, event)
        elif event["event"] == "ack":
            self._done_bytes = event["bytes"]

    def draw(self) -> "RenderableType":
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        top: list[RenderableType] = [Text(harmless(self._heading), no_wrap=True)]
        if (done := self._done_bytes) is not None:
            total = self._total_bytes
            amount = layout.size(done) + (f" of {layout.size(total)}" if total else "")
            top += [ProgressBar(total or None, done, width=24), Text(amount, no_wrap=True)]
        elif self._counted:
            done, total = self._counted
            top = [ProgressBar(total, done, width=24), Text(f"{done:,} of {total:,}", no_wrap=True)]
        grid = Table.grid(padding=(0, 2))
        grid.add_row(*top)
        ranking = self.ranking
        rows = [layout.ranking_summary(ranking), *layout.ranking_rows(ranking)] if ranking else []
        if ranking and (histogram := ranking.get("histogram")):
            rows += ["", *lines.histogram_rows(histogram)]
        return Group(grid, *(Text.from_ansi(r, no_wrap=True, overflow="ellipsis") for r in rows))


@contextmanager
def drawn(
    progress: ProgressView, *, as_json: bool, stays: bool = False, after_s: float = 0
) -> Iterator[bool]:
    """Keep redrawing the view below any other output. Yields False if nothing is to be drawn.

    The view appears once `after_s` seconds have passed. It is erased at the end, unless it `stays`.
    """
    if as_json or not is_interactive():
        yield False
        return
    with ExitStack() as stack:

        def begin() -> None:
            stack.enter_context(_redrawing(progress, stays))

        if after_s:
            stack.callback(get_running_loop().call_later(after_s, begin).cancel)
        else:
            begin()
        yield True


@contextmanager
def _redrawing(progress: ProgressView, stays: bool) -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live

    console = Console(markup=False, emoji=False, highlight=False)
    with Live(
        console=console, get_renderable=progress.draw, refresh_per_second=12, transient=not stays
    ) as live:
        try:
            yield
        except CancelledError:  # keep the hits: after Ctrl-C no final ranking is printed
            live.transient = False
            raise
