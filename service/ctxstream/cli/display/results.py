"""Printing a ranking: the hits as results, and their count and any notes as remarks."""

from collections.abc import Iterable

from ctxstream.cli.display import layout
from ctxstream.cli.display.failures import reworded
from ctxstream.cli.display.terminal import is_interactive, show, show_json, tell
from ctxstream.model.replies import Note, Ranking


def show_ranking(
    ranking: Ranking, *, as_json: bool, with_ids: bool = True, with_sessions: bool = False
) -> None:
    if as_json:
        show_json(ranking)
        return
    if ranking["hits"]:
        show(layout.ranking_text(ranking, with_ids=with_ids, with_sessions=with_sessions))
    if is_interactive() and ranking["hits"]:
        tell("")
    if is_interactive() or not (ranking["hits"] and ranking["complete"]):
        tell(layout.ranking_summary(ranking))
    tell_notes(ranking.get("notes", ()))  # an older server sends none


def tell_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        tell(f"Note: {reworded(note['code'], note['message'])}")
