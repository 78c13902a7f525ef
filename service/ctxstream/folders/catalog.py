"""The documents of a session, by name and by the file that each came from."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from ctxstream.folders import paths
from ctxstream.folders.origins import Origin, origin_of
from ctxstream.model.replies import Receipt


class Known(NamedTuple):
    receipt: Receipt
    origin: Origin | None
    has_moved: bool = False
    """Whether `origin` says where the file is now, and the stored one where it was."""

    @property
    def name(self) -> str:
        return self.receipt["document"]

    @property
    def is_whole(self) -> bool:
        """Whether sending the same bytes again would change nothing."""
        receipt = self.receipt
        if "notes" in receipt and any(note["code"] == "upload_again" for note in receipt["notes"]):
            return False
        return receipt["state"] == "complete" and not receipt["pending"]


class Catalog:
    def __init__(self, receipts: Iterable[Receipt] = ()) -> None:
        self.by_name: dict[str, Known] = {}
        self.names_of: dict[str, list[str]] = {}
        """For a file's path, its documents. Those whose name was chosen are not among them."""
        self._prefixes: dict[tuple[bool, str], Counter[str | None]] = defaultdict(Counter)
        for receipt in receipts:
            self.add(receipt)

    def add(self, receipt: Receipt) -> None:
        self.put(Known(receipt, origin_of(receipt)))

    def put(self, known: Known) -> None:
        name, origin = known.name, known.origin
        if name in self.by_name:
            self.remove(name)
        self.by_name[name] = known
        if origin and not origin.is_name_given:
            self.names_of.setdefault(origin.path, []).append(name)
        self._count(name, origin, 1)

    def remove(self, name: str) -> None:
        known = self.by_name.pop(name, None)
        if not (origin := known and known.origin):
            return
        if not origin.is_name_given:
            self.names_of[origin.path].remove(name)
        self._count(name, origin, -1)

    def folders(self, is_name_given: bool) -> dict[str, str | None]:
        """The folders that were pushed, each with the prefix that most of its documents have."""
        return {
            folder: max(filter(None, +counts), key=counts.__getitem__, default=None)
            for (is_given, folder), counts in self._prefixes.items()
            if is_given == is_name_given and counts.total()
        }

    def _count(self, name: str, origin: Origin | None, step: int) -> None:
        if origin and origin.folder:
            counts = self._prefixes[origin.is_name_given, origin.folder]
            counts[prefix_in(name, origin.path, origin.folder)] += step


def prefix_in(name: str, path: str, folder: str) -> str | None:
    """What stands for the folder in the name of a file's document, with its last slash."""
    relative = paths.below(path, folder)
    return name[: -len(relative)] if name.endswith("/" + relative) else None
