"""What a design's stored passages say of a layer's type and of a component's names.

Format 1 kept no JSON of a layer, so there they are read from its description and title.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ctxstream.formats.figma.stored import load_layer
from ctxstream.model.passage import Passage, StoredPassage

_DESCRIPTION = re.compile(r"^([a-z][a-z0-9 ]*+)(?:(; )(?:hidden\b|[\w -]++[:=])|$)", re.MULTILINE)
_LIBRARY_KIND = re.compile(r" \(component(?: set)?\)\Z")


class Component(NamedTuple):
    name: str
    set_id: str | None


def is_type_known(parts: Sequence[Passage]) -> bool:
    """Whether these passages of one layer settle it, whatever its others say."""
    if any(part.layer for part in parts):
        return True
    return len(parts) == 1 and bool(re.fullmatch(r"[a-z ]+; width: .*", parts[0].content))


def type_of(parts: Sequence[Passage]) -> str | None:
    """As Figma spells it. `parts` are passages of one layer, in order."""
    for part in parts:
        if part.layer:
            return str(load_layer(part.layer).fields["type"])
    lines = [found for part in parts for found in _DESCRIPTION.findall(part.content)]
    # The description follows the layer's own text, whose lines may look like a bare one.
    kinds = [kind for kind, has_details in lines if has_details] or [kind for kind, _ in lines]
    return kinds[-1].upper().replace(" ", "_") if kinds else None


def components_in(rows: Iterable[StoredPassage]) -> dict[str, Component]:
    """By id, from the library's passages and the components' own layers, whose name is newer."""
    found: dict[str, Component] = {}
    for passage in sorted((row.passage for row in rows), key=lambda each: bool(each.link)):
        fields = load_layer(passage.layer).fields if passage.layer else {}
        known = found.get(passage.node_id or "", Component("", None))
        title = passage.title if passage.link else _LIBRARY_KIND.sub("", passage.title)
        set_id = fields.get("componentSetId")
        found[passage.node_id or ""] = Component(
            fields.get("name") or known.name or title,
            set_id if isinstance(set_id, str) else known.set_id,
        )
    return found


def names_of_component(id: str, components: Mapping[str, Component]) -> list[str]:
    """All that may stand for it. A variant is `Button/Size=Large`, as a read shows it."""
    if (own := components.get(id)) is None:
        return [id]
    if own.set_id is None or (group := components.get(own.set_id)) is None:
        return [own.name, id]
    return [f"{group.name}/{own.name}", group.name, own.name, id, own.set_id]
