"""What the benchmark holds ctxstream to."""

from typing import Literal, NamedTuple

from loadtest import documents, folders, logs, sockets, typos
from loadtest.bench import figures as f

US, STOCK, OPENSEARCH, TANTIVY = "ctxstream", "stock FTS5", "OpenSearch", "tantivy"

Key = tuple[str, str]
"""A figure's name, and whose it is."""


class Target(NamedTuple):
    """The least or the most that one figure may be, by itself or over another."""

    name: str
    over: Key
    under: Key | None
    sign: Literal["≥", "≤"]
    bound: float


def _rate(name: str, figure: str, peer: str, least: float) -> Target:
    return Target(f"{name}, over {peer}", (figure, US), (figure, peer), "≥", least)


def _faster(name: str, figure: str, peer: str, least: float) -> Target:
    return Target(f"{name}, times faster than {peer}", (figure, peer), (figure, US), "≥", least)


def _slower(name: str, figure: str, usual: str, most: float, whose: str = US) -> Target:
    return Target(name, (figure, US), (usual, whose), "≤", most)


def _share_of_ingest(name: str, figure: str, least: float, whose: str = US) -> Target:
    return Target(name, (figure, US), (f.INGEST.acknowledged, whose), "≥", least)


def _at_most(figure: str, most: float) -> Target:
    return Target(figure, (figure, US), None, "≤", most)


TARGETS = [
    _rate("Ingest until searchable", f.INGEST.acknowledged, STOCK, 1.2),
    _rate("Ingest until searchable", f.INGEST.acknowledged, OPENSEARCH, 2),
    _rate("Chinese text until searchable", f.CHINESE.acknowledged, OPENSEARCH, 1.5),
    _rate("Logs until searchable", f.LOGS.acknowledged, OPENSEARCH, 1.5),
    _rate("Ingest until indexed", f.INGEST.indexed, STOCK, 0.6),
    _slower("The first search after the load, over stock FTS5's p50", f.FIRST, f.SEEN, 20, STOCK),
    _faster("New queries", f.NEW, STOCK, 5),
    _faster("Seen terms", f.SEEN, STOCK, 10),
    _faster("Seen terms", f.SEEN, OPENSEARCH, 3),
    _faster("Small chunk", f.SMALL, OPENSEARCH, 5),
    _slower("p95 during an upload, over stock FTS5's idle p50", f.BUSY, f.SEEN, 2, STOCK),
    _share_of_ingest("That upload, over one alone", f.BUSY_INGEST.acknowledged, 0.5),
    _share_of_ingest("200 uploaders, over one", f.MANY.acknowledged, 0.6),
    _slower("A small PUT with 20 watches, over none", f.WATCHED_PUT, f.UNWATCHED_PUT, 3),
    _slower("10 MB with 200 watches, over none", f.WATCHED_UPLOAD, f.UNWATCHED_UPLOAD, 2),
    _slower("A search after a replacement, over before", f.REPLACED_SEARCH, f.PLAIN_SEARCH, 2),
    _slower("A search with a meta filter, over without", f.META_SEARCH, f.PLAIN_SEARCH, 5),
    _share_of_ingest("sift, over stock FTS5's load", f.SIFT, 2.5, STOCK),
    _slower("search, over importing aiohttp", f.SEARCH_COMMAND, f.IMPORT_AIOHTTP, 1),
    _slower("Search beside a large session, over alone", f.BESIDE_SEARCH, f.ALONE_SEARCH, 1.5),
    _slower("Finalize beside a large session, over alone", f.BESIDE_FINISH, f.ALONE_FINISH, 1.5),
    Target(
        "Ten times the passages until indexed, over the usual",
        (f.LARGE_INGEST.indexed, US),
        (f.INGEST.indexed, US),
        "≥",
        0.7,
    ),
    _at_most(f.MEMORY, 300),
    _at_most(f.LARGE_MEMORY, 300),
    _at_most(f.SIZE, 2),
    _slower("A long PDF, over pypdfium2", f.PDF_UPLOAD, f.PDFIUM_TEXT, documents.MAX_OVER_PDFIUM),
    _at_most(f.PDF_FIRST_RANKING, documents.MAX_FIRST_RANKING_S),
    _at_most(f.PDF_MEMORY, documents.MAX_MEMORY_MB),
    _slower(
        "p95 while a PDF is read, over at rest",
        f.PDF_BUSY_SEARCH,
        f.PDF_IDLE_SEARCH,
        documents.MAX_OVER_IDLE_P95,
    ),
    _slower(
        "Ten times the rows: time", f.LARGE_SHEET, f.SMALL_SHEET, documents.MAX_OVER_SMALL_SHEET
    ),
    _slower(
        "Ten times the rows: memory",
        f.LARGE_SHEET_MEMORY,
        f.SMALL_SHEET_MEMORY,
        documents.MAX_OVER_SMALL_SHEET,
    ),
    _slower(
        "A rare word by line, over by passage",
        f.LOG_RARE_LINE,
        f.LOG_RARE_PASSAGE,
        logs.MAX_RARE_OVER_PASSAGE,
    ),
    _slower(
        "A common word by line, over ripgrep",
        f.LOG_COMMON,
        f.LOG_RIPGREP,
        logs.MAX_COMMON_OVER_RIPGREP,
    ),
    Target(
        "Patterns, times faster than Drain3",
        (f.LOG_DRAIN, US),
        (f.LOG_PATTERNS, US),
        "≥",
        logs.MIN_DRAIN_OVER_PATTERNS,
    ),
    _at_most(f.LOG_MEMORY, logs.MAX_MEMORY_MB),
    _slower("Ten times the lines: upload", f.LOG_INDEXED, f.SHORT_LOG_INDEXED, logs.MAX_OVER_TENTH),
    _slower("Ten times the lines: a word", f.LOG_COMMON, f.SHORT_LOG_COMMON, logs.MAX_OVER_TENTH),
    _slower(
        "Ten times the lines: patterns", f.LOG_PATTERNS, f.SHORT_LOG_PATTERNS, logs.MAX_OVER_TENTH
    ),
    _slower(
        "A changed query on a socket, over a search",
        f.CHANGED_QUERY,
        f.SEARCH_BESIDE_SOCKET,
        sockets.MAX_CHANGE_OVER_SEARCH,
    ),
    _at_most(f.IDLE_SOCKETS, sockets.MAX_IDLE_MB),
    _at_most(f.WATCHING_SOCKETS, sockets.MAX_IDLE_MB),
    _slower(
        "A corrected search, over a plain one",
        f.CORRECTED_SEARCH,
        f.SEARCH_BESIDE_TYPOS,
        typos.MAX_CORRECTION_OVER_SEARCH,
    ),
    *(
        Target(name, (alone, US), (together, US), "≥", folders.MIN_SHARE_OF_ONE_FILE)
        for name, alone, together in (
            ("A folder's rate, over one source file's", f.FOLDER_AS_CODE, f.FIRST_PUSH),
            ("A folder's rate, over one text file's", f.FOLDER_AS_TEXT, f.FIRST_PUSH),
            ("The same with the folder read as text", f.FOLDER_AS_TEXT, f.FIRST_PUSH_AS_TEXT),
        )
    ),
    _slower(
        "A second push, over the first", f.SECOND_PUSH, f.FIRST_PUSH, folders.MAX_SECOND_OVER_FIRST
    ),
    _at_most(f.WORST_SAVE, folders.MAX_SEARCHABLE_S),
]
