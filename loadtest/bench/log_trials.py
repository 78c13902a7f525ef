"""The measurements of loadtest/logs.py, as the benchmark's figures."""

from pathlib import Path
from tempfile import TemporaryDirectory

from loadtest import logs
from loadtest.bench import figures as f
from loadtest.bench.figures import Figures


def large_log(lines: int) -> Figures:
    with TemporaryDirectory() as folder:
        path = Path(folder, "app.log")
        logs.write_log(path, lines // 10)
        tenth = logs.measure(path)
        logs.write_log(path, lines)
        whole, drain_s = logs.measure(path), logs.drain_s(path)
    return {
        f.LOG_INDEXED: whole.indexed_s,
        f.LOG_RARE_PASSAGE: whole.rare_passage_ms,
        f.LOG_RARE_LINE: whole.rare_line_ms,
        f.LOG_FIRST_COMMON: whole.first_common_ms,
        f.LOG_COMMON: whole.common_ms,
        f.LOG_RIPGREP: whole.ripgrep_ms,
        f.LOG_PATTERNS: whole.patterns_s,
        f.LOG_DRAIN: drain_s,
        f.LOG_IDLE_SEARCH: whole.idle_p95_ms,
        f.LOG_BUSY_SEARCH: whole.busy_p95_ms,
        f.LOG_MEMORY: whole.memory_mb,
        f.SHORT_LOG_INDEXED: tenth.indexed_s,
        f.SHORT_LOG_COMMON: tenth.common_ms,
        f.SHORT_LOG_PATTERNS: tenth.patterns_s,
    }
