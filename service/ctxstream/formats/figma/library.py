"""Passages for the tables of components and styles that come with a Figma file's nodes."""

from ctxstream.formats.figma.schema import NODE_ID, Node
from ctxstream.formats.figma.stored import dump_layer
from ctxstream.formats.passage_text import readable, without_surrogates
from ctxstream.formats.text.parser import passage_contents
from ctxstream.formats.titles import shortened
from ctxstream.model.passage import Passage

_KINDS = {"components": "component", "componentSets": "component set", "styles": "style"}
_PLAIN_FIELDS = {"key", "name", "description", "remote", "styleType", "componentSetId"}


def is_library_entry(table: str, node_id: str, entry: Node) -> bool:
    return (
        table in _KINDS
        and bool(NODE_ID.fullmatch(node_id[:1024]))
        and all(isinstance(entry.get(key), str) for key in ("key", "name"))
    )


def library_passages(table: str, node_id: str, entry: Node) -> list[Passage]:
    """They have no `link`. The first holds the name that a read shows in place of the id.

    A local component with no description or notes is unlisted, since its layer has a passage.
    """
    named = {key: entry[key] for key in ("name", "componentSetId") if entry.get(key)}
    notes = [readable(entry.get("description") or "")]
    notes += [
        f"{key}: {readable(value)}"
        for key, value in sorted(entry.items())
        if value and key not in _PLAIN_FIELDS
    ]
    if not any(notes) and table != "styles" and entry.get("remote") is False:
        return [Passage("", node_id=node_id[:1024], layer=dump_layer(named), is_unlisted=True)]
    kind = f"{readable(entry.get('styleType', '')).lower()} {_KINDS[table]}".strip()
    # The kind is added so that a search for the exact name ranks the layer itself first.
    title = without_surrogates(shortened(f"{entry['name']} ({kind})"))
    text = "\n".join(filter(None, [*notes, f"{kind} {node_id}"]))
    passages = [
        Passage(content, title, node_id=node_id[:1024], trail=[])
        for content in passage_contents(text)
    ]
    passages[0].layer = dump_layer(named)
    return passages


def library_of(response: Node) -> list[Passage]:
    """The passages of the tables that stand beside a `document`."""
    return [
        passage
        for table in _KINDS
        if isinstance(entries := response.get(table), dict)
        for node_id, entry in entries.items()
        if isinstance(entry, dict) and is_library_entry(table, node_id, entry)
        for passage in library_passages(table, node_id, entry)
    ]
