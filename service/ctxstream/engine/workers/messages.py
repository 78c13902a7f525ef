"""What a server and its worker say to each other. JSON, since a worker reads untrusted bytes."""

from typing import Any, NamedTuple

import orjson

from ctxstream.model.document import Fault
from ctxstream.model.file import FileSpec, Findings
from ctxstream.model.passage import Passage, dump_details, load_passage


class Job(NamedTuple):
    """A worker's one argument. The file is its standard input."""

    spec: FileSpec
    max_string_bytes: int
    max_depth: int
    max_unpacked_bytes: int
    longest_silence_s: float

    def dump(self) -> str:
        return orjson.dumps(list(self)).decode()

    @classmethod
    def load(cls, text: str) -> "Job":
        spec, *limits = orjson.loads(text)
        return cls(FileSpec(**spec), *limits)


class Report(NamedTuple):
    """One line of a worker's output. With no passages, it is a sign of life."""

    passages: list[Passage]
    findings: Findings | None
    is_last: bool = False
    fault: Fault | None = None

    def dump(self) -> bytes:
        passages = [(passage.content, dump_details(passage)) for passage in self.passages]
        fields: list[Any] = [passages, *self[1:]]
        return orjson.dumps(fields, default=list, option=orjson.OPT_APPEND_NEWLINE)

    @classmethod
    def load(cls, line: bytes) -> "Report":
        passages, findings, is_last, fault = orjson.loads(line)
        return cls(
            [load_passage(*each) for each in passages],
            findings and Findings.load(findings),
            is_last,
            fault and Fault(*fault),
        )
