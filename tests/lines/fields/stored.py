"""Reads a file as an upload would, and gives its entries as a search by line would."""

import csv
import io
from dataclasses import replace

import numpy as np

from ctxstream.lines.blocks import Origin, blocks_of, entries_of
from ctxstream.lines.fields.conditions import parse_condition
from ctxstream.lines.fields.values import values_of
from ctxstream.model.passage import PassageId, StoredPassage, dump_details, load_passage


def entries_in(passages, format, is_from_earlier_release=False):
    if is_from_earlier_release:
        passages = [replace(passage, literals=None) for passage in passages]
    loaded = (load_passage(passage.content, dump_details(passage)) for passage in passages)
    stored = [StoredPassage(PassageId(1, n), "s", "d", 0, each) for n, each in enumerate(loaded)]
    origins = {1: Origin(format, is_from_earlier_release, range(0), 0)}
    syntax = "records" if format == "jsonl" else "rows"
    return entries_of(list(blocks_of(stored, origins)), syntax, origins)


def passing(entries, condition, given=()):
    parsed = parse_condition(condition)
    return np.flatnonzero(parsed.admits(values_of(entries, parsed.key, given))).tolist()


def csv_of(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


def spaced(text):
    """White space as a condition sees it."""
    return " ".join(text.split())
