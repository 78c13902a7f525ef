"""The names of the figures that the trials give."""

from typing import NamedTuple

Figures = dict[str, float]


class IngestNames(NamedTuple):
    acknowledged: str
    """Until the load is acknowledged, and all of it is searchable."""
    indexed: str
    """Until the index has caught up as well."""

    @classmethod
    def of(cls, what: str) -> "IngestNames":
        return cls(f"{what}, until searchable, MB/s", f"{what}, until indexed, MB/s")


INGEST = IngestNames.of("Ingest")
CHINESE = IngestNames.of("Ingest of Chinese text")
LOGS = IngestNames.of("Ingest of logs full of ids")
FIGMA = IngestNames.of("Ingest of a Figma export")
BUSY_INGEST = IngestNames.of("Ingest under constant searching")
MANY = IngestNames.of("Ingest by 200 uploaders")
DURABLE_INGEST = IngestNames.of("Ingest with durability = power")
LARGE_INGEST = IngestNames.of("Ingest of ten times the passages")

FIRST = "The first search after the load, ms"
NEW = "Search p50, new queries, ms"
SEEN = "Search p50, terms seen before, ms"
SMALL = "One small chunk until searchable, ms"
DURABLE_SMALL = "One small chunk with durability = power, ms"
BUSY = "Search p95 during an upload, ms"
CHUNK_STALL = "Worst stall during a 16 MB chunk, ms"
QUERY_STALL = "Worst stall during a slow query, ms"
MEMORY = "Peak memory, MB"
SIZE = "Database size, times the text"

SUSTAINED = "Ten times the passages: the rate over the last half, MB/s"
LARGE_WORST_SEARCH = "Ten times the passages: the worst search meanwhile, ms"
LARGE_MEMORY = "Ten times the passages: peak memory, MB"
ALONE_SEARCH = "Small session alone: search p50, ms"
ALONE_FINISH = "Small session alone: finalize p50, ms"
BESIDE_SEARCH = "Small session beside the large one: search p50, ms"
BESIDE_FINISH = "Small session beside the large one: finalize p50, ms"

UNWATCHED_PUT = "A small PUT, p50, ms"
WATCHED_PUT = "A small PUT while 20 queries are watched, p50, ms"
UNWATCHED_UPLOAD = "A 10 MB upload, ms"
WATCHED_UPLOAD = "A 10 MB upload while 200 queries are watched, ms"

PLAIN_SEARCH = "Twice the passages: search p50, ms"
REPLACED_SEARCH = "Twice the passages: search p50 after a tiny document was replaced, ms"
META_SEARCH = "Twice the passages: search p50 with a meta filter, ms"
FIRST_META_SEARCH = "Twice the passages: the first search with a meta filter, ms"

SIFT = "ctxstream sift, start to answer, MB/s"
RIPGREP = "ripgrep on the same file, MB/s"
SEARCH_COMMAND = "ctxstream search, start to answer, ms"
IMPORT_AIOHTTP = 'python -c "import aiohttp", ms'

PDFIUM_TEXT = "A long PDF: pypdfium2 alone, for its text, s"
PDF_UPLOAD = "A long PDF: upload, s"
PDF_FIRST_RANKING = "A long PDF: from the last byte to a ranking, s"
PDF_MEMORY = "A long PDF: peak memory of server and worker, MB"
PDF_IDLE_SEARCH = "A long PDF: search p95 at rest, ms"
PDF_BUSY_SEARCH = "A long PDF: search p95 while it is read, ms"
SMALL_SHEET = "A sheet of 100,000 rows: upload, s"
SMALL_SHEET_MEMORY = "A sheet of 100,000 rows: peak memory of server and worker, MB"
LARGE_SHEET = "A sheet of 1,000,000 rows: upload, s"
LARGE_SHEET_MEMORY = "A sheet of 1,000,000 rows: peak memory of server and worker, MB"

SEARCH_BESIDE_SOCKET = "Sockets: a plain search, ms"
CHANGED_QUERY = "Sockets: a changed query's first ranking, ms"
IDLE_SOCKETS = "Sockets: 1,000 idle ones, MB"
WATCHING_SOCKETS = "Sockets: 1,000 with a watch each, MB"

SEARCH_BESIDE_TYPOS = "A million distinct terms: a plain search, ms"
CORRECTED_SEARCH = "A million distinct terms: a corrected search, ms"
FIRST_CORRECTED_SEARCH = "A million distinct terms: the first corrected search, ms"

FIRST_PUSH = "10,000 source files: the first push, s"
FIRST_PUSH_AS_TEXT = "10,000 source files: the first push, read as text, s"
SECOND_PUSH = "10,000 source files: a second push, s"
FOLDER_AS_CODE = "10,000 source files: joined as one source file, s"
FOLDER_AS_TEXT = "10,000 source files: joined as one text file, s"
WORST_SAVE = "10,000 source files: the longest from a save until searchable, s"

LOG_INDEXED = "A large log: upload, until indexed, s"
LOG_RARE_PASSAGE = "A large log: a rare word by passage, ms"
LOG_RARE_LINE = "A large log: a rare word by line, ms"
LOG_FIRST_COMMON = "A large log: the first common word by line, ms"
LOG_COMMON = "A large log: a common word by line, ms"
LOG_RIPGREP = "A large log: ripgrep's count of that word, ms"
LOG_PATTERNS = "A large log: its patterns, s"
LOG_DRAIN = "A large log: Drain3, s"
LOG_IDLE_SEARCH = "A large log: search p95 at rest, ms"
LOG_BUSY_SEARCH = "A large log: search p95 during a scan, ms"
LOG_MEMORY = "A large log: peak memory, MB"
SHORT_LOG_INDEXED = "A tenth of that log: upload, until indexed, s"
SHORT_LOG_COMMON = "A tenth of that log: a common word by line, ms"
SHORT_LOG_PATTERNS = "A tenth of that log: its patterns, s"
