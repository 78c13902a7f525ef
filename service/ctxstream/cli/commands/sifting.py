"""How `ctxstream sift` reads a file or a folder, up to the first page of its search."""

from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, cast

import click

from ctxstream.cli.commands.inputs import STDIN, Input
from ctxstream.cli.commands.querying import rolling_options
from ctxstream.cli.commands.scratch import SESSION, Scratch
from ctxstream.cli.display import layout
from ctxstream.cli.display.failures import explain
from ctxstream.cli.display.progress import DRAW_AFTER_S, ProgressView, drawn
from ctxstream.cli.display.results import tell_what_was_not_read
from ctxstream.cli.display.terminal import tell
from ctxstream.client.files import unpacked
from ctxstream.folders.origins import Reading
from ctxstream.folders.outcomes import SKIPPED_AS, Outcome, Tally
from ctxstream.folders.target import Target
from ctxstream.model.replies import Ranking

_MOST_TROUBLES_TOLD = 5


@dataclass
class Sift:
    scratch: Scratch
    reading: Mapping[str, Any]
    searching: Mapping[str, Any]
    as_json: bool
    progress: ProgressView = field(default_factory=ProgressView)

    async def file(self, path: str) -> Ranking:
        # A document's name is at most 512 bytes of UTF-8. Nothing is kept, so make the path fit.
        name = path.encode(errors="replace")[-512:].decode(errors="ignore")
        file = Input(path, "stdin" if path == STDIN else name)
        self.progress.begin(file.name, file.size_bytes)
        with drawn(self.progress, as_json=self.as_json, after_s=DRAW_AFTER_S) as is_drawn:
            rolling = rolling_options(self.searching) if is_drawn else {}
            receipt = await self.scratch.upload(
                file.source,
                document=file.name,
                progress=self.progress if is_drawn else None,
                **self.reading,
                **rolling,
            )
            known = rolling == self.searching and receipt["ranking"]
            first = known or await self.scratch.search(**self.searching)
        tell_what_was_not_read(receipt)
        return first

    async def folder(self, path: str, no_ignore: bool, is_verbose: bool) -> Ranking:
        """A file that cannot be read is named and passed over, as a member of an archive is."""
        from ctxstream.folders.pusher import Pusher  # one file does without git's rules
        from ctxstream.folders.walk import Root

        pusher = Pusher(
            cast(Target, self.scratch),  # with no earlier documents, it only has to take uploads
            SESSION,
            reading=Reading(**self.reading),
            uses_ignore_files=not no_ignore,
            unpack=unpacked,
            earlier=(),
        )
        tally, not_read = Tally(), list[Outcome]()
        with drawn(self.progress, as_json=self.as_json, after_s=DRAW_AFTER_S):
            async with aclosing(pusher.push([Root(path)])) as outcomes:
                async for outcome in outcomes:
                    tally.add(outcome)
                    self.progress.count(tally.counts.total(), pusher.seen.entries)
                    if not outcome.receipt or "notes" in outcome.receipt:
                        not_read.append(outcome)
        _tell_not_read(not_read, tally, is_verbose)
        if not tally.counts["sent"]:
            raise click.ClickException(f"There is no file to search in {path!r}.")
        return await self.scratch.search(**self.searching)


def _tell_not_read(outcomes: list[Outcome], tally: Tally, is_verbose: bool) -> None:
    troubles = [each for each in outcomes if each.kind != "skipped"]
    for _, path, receipt, cause, error in (
        outcomes if is_verbose else troubles[:_MOST_TROUBLES_TOLD]
    ):
        if receipt:
            tell_what_was_not_read(receipt)
        elif cause:
            tell(f"Skipped {path}: {SKIPPED_AS[cause]}.")
        elif error:
            tell(f"Not read: {path}: {explain(error)}")
    untold = len(troubles) - _MOST_TROUBLES_TOLD
    sums = [f"{layout.counted(untold, 'more file')} had trouble."] * (untold > 0)
    sums += [tally.skipped_text] * bool(tally.counts["skipped"])
    if sums and not is_verbose:
        tell(" ".join([*sums, "--verbose lists them."]))
