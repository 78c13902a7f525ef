"""A passage as a row of the passages index, and back."""

from base64 import b64decode, b64encode
from collections.abc import Iterator

from ctxstream.model.chunk import Piece
from ctxstream.model.passage import Passage, PassageId, StoredPassage, dump_details, load_passage
from ctxstream.store.opensearch.cluster import Json
from ctxstream.store.opensearch.filter_hashes import order_keys, tag, tags_of
from ctxstream.store.opensearch.records import ROW_NUMBER, spool_key
from ctxstream.store.protocol import Addition
from ctxstream.text.analysis import ANALYZER_VERSION, Terms

BY_ARRIVAL = ["arrived_us", ROW_NUMBER]
"""A sort with no ties, as paging needs. Two front ends may give out the same `arrived_us`."""

WITHOUT_TERMS = {"excludes": ["content_terms", "title_terms", "tags", "meta_order"]}
"""A `_source` filter that leaves out the fields that serve only the index."""

ONLY_SORT_VALUES = {"_source": False, "stored_fields": "_none_"}
"""For a search's body. Even a hit's id would have its whole row decompressed."""


def rows_of(addition: Addition) -> Iterator[Json]:
    """A row for each passage and each piece.

    A chunk's digest goes in the first row at its place, a blank one if need be.
    """
    digests = dict(addition.digests)
    for arrived_us, entry in enumerate(addition.entries, addition.arrived_us):
        id = PassageId(addition.version, entry.place, entry.part)
        row = indexed(id, entry.passage, entry.terms)
        row["version"], row["place"], row["part"] = id
        row["arrived_us"] = arrived_us
        if entry.passage.is_unlisted:
            row["is_blank"] = True
        if entry.place in digests:
            row["digest"] = digests.pop(entry.place)
        yield row
    for place, digest in digests.items():
        yield {"version": addition.version, "place": place, "digest": digest, "is_blank": True}
    for piece in addition.pieces:
        row = {"version": spool_key(addition.version), "place": piece.id, "is_blank": True}
        yield row | {"piece": b64encode(piece.data).decode(), "is_text": piece.is_text}


def count_rows(addition: Addition) -> dict[int, int]:
    """By the `version` of the rows, for each that gets any."""
    blank = addition.digests.keys() - {entry.place for entry in addition.entries}
    counts = {
        addition.version: len(addition.entries) + len(blank),
        spool_key(addition.version): len(addition.pieces),
    }
    return {version: count for version, count in counts.items() if count}


def piece_of(source: Json) -> Piece:
    return Piece(source["place"], b64decode(source["piece"]), source["is_text"])


def indexed(id: PassageId, passage: Passage, terms: Terms) -> Json:
    """A row's fields that are derived from the passage, and that reindexing writes anew."""
    fields = {
        "content": passage.content,
        "details": dump_details(passage),
        "weight": passage.weight,
        "content_terms": terms.content.decode(),
        "content_length": terms.length,
        "title_length": terms.title_length,
        "tags": [*tags_of(id, passage), analyzer_tag()],
    }
    if terms.title:
        fields["title_terms"] = terms.title.decode()
    if passage.link is not None:
        fields["children_tag"] = tag("parent_link", passage.link, id.version)
    if passage.meta:
        fields["meta_order"] = list(order_keys(passage.meta))
    return fields


def analyzer_tag() -> str:
    """The tag of the rows whose terms this release's analyzer made. Older rows may have none."""
    return tag("analyzer", ANALYZER_VERSION)


def id_of(source: Json) -> PassageId:
    return PassageId(source["version"], source["place"], source["part"])


def passage_of(source: Json, session: str, document: str) -> StoredPassage:
    passage = load_passage(source["content"], source["details"])
    arrived_us, number = source["arrived_us"], source[ROW_NUMBER]
    return StoredPassage(id_of(source), session, document, arrived_us, passage, number)
