"""The values and keys in a passage of JSON, by their JSON pointers."""

from collections.abc import Iterator

from ctxstream.formats.json.packing import escaped
from ctxstream.formats.json.shapes import Value, members_of
from ctxstream.formats.titles import TRAIL_SEPARATOR
from ctxstream.model.passage import Passage

Placed = tuple[str, Value]


def is_within(pointer: str, outer: str) -> bool:
    return f"{pointer}/".startswith(f"{outer}/")


def held_values(passage: Passage) -> list[Placed]:
    """Without a shape, as in a long string or in format 1, the whole text counts as one value."""
    if (pointer := passage.pointer) is None:
        return []
    if passage.shape is None:
        key = "" if passage.members else _unescaped(pointer.rpartition("/")[2])
        text = passage.content + (passage.line_rest or "")
        return [(pointer, Value(key, text.removeprefix(f"{key}: ")))]
    pointers = [f"{pointer}/{key}" for key in passage.members] if passage.members else [pointer]
    return list(zip(pointers, members_of(passage.content, passage.shape), strict=True))


def values_at(passage: Passage, pointer: str) -> list[Placed]:
    """The value at the pointer, or those parts of it that the passage has."""
    found = []
    for own, value in held_values(passage):
        while is_within(pointer, own) and own != pointer and value.members:
            step = pointer[len(own) + 1 :].partition("/")[0]
            inner = [member for member in value.members if escaped(member.key) == step]
            own, value = (f"{own}/{step}", inner[-1]) if inner else (own, Value("", ""))
        is_uncut = passage.shape is None and (
            passage.members or passage.content.endswith(("}", "]"))
        )
        if is_within(own, pointer) or (is_uncut and is_within(pointer, own)):
            found.append((own, value))
    return found


def keys_in(passage: Passage, below: str, depth: int) -> Iterator[tuple[str, str, int]]:
    """The pointer, key and depth of the members of objects, some more than once.

    Arrays are not entered, except that the first element stands for the array at `below`.
    """
    names = set(passage.title.split(TRAIL_SEPARATOR))
    if passage.members and not (passage.shape or "").startswith("["):
        names.update(map(_unescaped, passage.members if passage.shape else ()))
    held = values_at(passage, below) if below else held_values(passage)
    if passage.shape is None and passage.members:
        held = [(f"{passage.pointer}/{key}", Value("", "")) for key in passage.members]
    for own, value in held:
        if not is_within(own, below):
            continue
        pointer, level = below, 0
        for step in own[len(below) :].split("/")[1:]:
            key, is_first = _unescaped(step), pointer == below and step == "0"
            pointer += f"/{step}"
            if not step.isdigit() or key in names:
                if (level := level + 1) > depth:
                    break
                yield pointer, key, level
            elif not is_first:
                break
        else:
            if value.bracket == "[" and pointer == below and value.members:
                pointer, value = f"{pointer}/0", value.members[0]
            yield from _keys_of(value, pointer, level + 1, depth)


def closed_to_keys(passage: Passage, *, below: str, depth: int) -> str | None:
    """The pointer of the outermost value that has no keys to list after this passage."""
    pointer, level, names = below, 0, passage.title.split(TRAIL_SEPARATOR)
    if not is_within(passage.pointer or "", below):
        return None if values_at(passage, below) else ""  # nothing that follows is below it
    for step in (passage.pointer or "")[len(below) :].split("/")[1:]:
        is_key = not step.isdigit() or _unescaped(step) in names
        if not is_key and (pointer, step) != (below, "0"):
            return pointer
        pointer, level = f"{pointer}/{step}", level + is_key
        if level == depth:
            return pointer
    is_array = (passage.shape or "").startswith("[") and passage.members is not None
    return pointer if is_array else None


def _keys_of(value: Value, pointer: str, level: int, depth: int) -> Iterator[tuple[str, str, int]]:
    for member in value.members if value.bracket == "{" and level <= depth else ():
        yield (own := f"{pointer}/{escaped(member.key)}"), member.key, level
        yield from _keys_of(member, own, level + 1, depth)


def _unescaped(step: str) -> str:
    return step.replace("~1", "/").replace("~0", "~")
