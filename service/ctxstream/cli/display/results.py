"""Printing a ranking as results, and the notes of any answer as remarks."""

from collections.abc import Iterable

from ctxstream.cli.display import layout
from ctxstream.cli.display.failures import reworded
from ctxstream.cli.display.terminal import is_interactive, show, show_json, tell
from ctxstream.model.replies import Note, Ranking, Receipt

_MAX_SKIPPED_SHOWN = 10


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


def tell_what_was_not_read(receipt: Receipt) -> None:
    skipped = receipt.get("skipped", [])
    for part in skipped[:_MAX_SKIPPED_SHOWN]:
        cause = reworded(part["code"], part["message"])
        tell(f"Skipped {part['name']} in {receipt['document']}: {cause}")
    is_all_shown = len(skipped) <= _MAX_SKIPPED_SHOWN
    for note in receipt.get("notes", ()):
        if not (note["code"] == "skipped" and is_all_shown):
            more = " `push --json` names them." * (note["code"] == "skipped")
            tell(f"Note: {receipt['document']}: {reworded(note['code'], note['message'])}{more}")


def tell_notes(notes: Iterable[Note]) -> None:
    for note in notes:
        tell(f"Note: {reworded(note['code'], note['message'])}")
