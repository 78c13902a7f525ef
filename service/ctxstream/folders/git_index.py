"""The paths in git's index, whose format is in gitformat-index(5).

dulwich builds an object for each entry, which for a large project takes longer than walking it.
"""

import struct

_STAT_BYTES = 40
_HAS_MORE_FLAGS = 0x40


def read_index(data: bytes, hash_bytes: int) -> tuple[list[bytes], "Split | None"]:
    """The paths, and what a split index says of its shared part. Raises ValueError if damaged."""
    try:
        paths, at = _entries(data, hash_bytes)
        while at + 8 + hash_bytes <= len(data):
            name, size = struct.unpack_from(">4sI", data, at)
            if name == b"link":
                return paths, Split(data[at + 8 : at + 8 + size], hash_bytes)
            at += 8 + size
    except (IndexError, struct.error) as error:
        raise ValueError("The index is cut short.") from error
    return paths, None


def _entries(data: bytes, hash_bytes: int) -> tuple[list[bytes], int]:
    signature, version, count = struct.unpack_from(">4sII", data)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError("This is no index.")
    paths, path, at = [], b"", 12
    for _ in range(count):
        flags_at = at + _STAT_BYTES + hash_bytes
        start = flags_at + (4 if data[flags_at] & _HAS_MORE_FLAGS else 2)
        if version == 4:  # a path is given as a change to the end of the one before
            dropped = data[start] & 0x7F
            while data[start] & 0x80:
                start += 1
                dropped = (dropped + 1) << 7 | data[start] & 0x7F
            end = data.index(0, start + 1)
            path, at = path[: len(path) - dropped] + data[start + 1 : end], end + 1
        else:
            end = data.index(0, start)
            path, at = data[start:end], at + ((end - at + 8) & ~7)
        paths.append(path)
    return paths, at


class Split:
    """Which file holds the rest of a split index, and which of its entries were removed since."""

    def __init__(self, link: bytes, hash_bytes: int) -> None:
        self.file_name = f"sharedindex.{link[:hash_bytes].hex()}"
        bitmap = link[hash_bytes:]
        count = int.from_bytes(bitmap[4:8])
        self._words = struct.unpack_from(f">{count}Q", bitmap, 8) if count else ()

    def remaining(self, shared: list[bytes]) -> list[bytes]:
        """The bitmap is EWAH: a word gives a run of equal words, and how many plain ones follow."""
        removed: list[int] = []
        at = 0
        while at < len(self._words):
            marker = self._words[at]
            run, plain = min(marker >> 1 & 0xFFFFFFFF, len(shared)), marker >> 33
            removed += [-(marker & 1)] * run + [*self._words[at + 1 : at + 1 + plain]]
            at += 1 + plain
        removed += [0] * (len(shared) // 64 + 1)
        return [path for n, path in enumerate(shared) if not removed[n // 64] >> n % 64 & 1]
