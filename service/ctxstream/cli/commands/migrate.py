"""`ctxstream migrate`, which copies a store to a cluster."""

from pathlib import Path

import click

from ctxstream.cli.display.terminal import harmless, show, tell
from ctxstream.cli.running import asynchronous


@click.command()
@click.argument("source", metavar="PATH|URL")
@click.argument("target", metavar="URL")
@click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="A TOML settings file."
)
@asynchronous
async def migrate(source: str, target: str, config: Path | None) -> None:
    """Copy a database to an OpenSearch cluster, and verify the counts.

    Stop the database's server first, or copy a backup. Run it again to go on after an interruption.
    It exits with 1 if the copy differs.

    \b
      ctxstream migrate search.db opensearch://localhost:9200/search
    """
    from contextlib import AsyncExitStack

    from ctxstream.cli.display.layout import counted
    from ctxstream.model.replies import SessionTotals
    from ctxstream.settings import load_settings
    from ctxstream.store import copying
    from ctxstream.store.opening import open_store, owner_of

    def on_session(totals: SessionTotals) -> None:
        tell(f"{totals['session']}: {counted(totals['passages'], 'passage')}")

    if "://" not in target:
        raise click.UsageError("The target must be a cluster: opensearch://HOST:PORT/PREFIX.")
    if "://" not in source and not Path(source).expanduser().is_file():
        raise click.ClickException(f"There is no database at {harmless(source)}.")
    old, new = (load_settings(config, {"store": {"db": db}}) for db in (source, target))
    if owner := owner_of(old):
        raise click.ClickException(
            harmless(f"{source} is in use by the server at {owner}. Stop it, or copy a backup.")
        )
    async with AsyncExitStack() as held:
        stores = []
        for settings in (old, new):
            stores.append(await open_store(settings, "migrate"))
            held.push_async_callback(stores[-1].close)
        report = await copying.copy_store(stores[0], stores[1], on_session)

    if report.problems:
        show("\n".join(map(harmless, report.problems)))
        raise click.ClickException(f"The copy has {counted(len(report.problems), 'problem')}.")
    show(
        f"Verified {counted(report.passages, 'passage')} in {counted(report.documents, 'document')}"
        f" of {counted(report.sessions, 'session')}; this run copied {report.copied:,}."
    )
