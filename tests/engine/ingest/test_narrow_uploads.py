import pytest

DROPPED = {
    "file_path": "zq1file",
    "title": "zq2title",
    "node_id": "zq3node",
    "parent_id": "zq4parent",
    "meta": {"key": "zq5meta"},
    "annotations": ["zq6note"],
    "syntax_tree": {"type": "zq7tree"},
    "unknown": "zq8other",
}
MARKS = [b"1file", b"2title", b"3node", b"4parent", b"5meta", b"6note", b"7tree", b"8other"]


@pytest.mark.parametrize(("mode", "on_disk"), [("narrow", []), ("stream", MARKS)])
async def test_fields_that_narrow_drops_reach_neither_database_nor_log(
    serving, tmp_path, mode, on_disk
):
    def marks_on_disk():
        data = b"".join(path.read_bytes() for path in tmp_path.glob("ctxstream.db*"))
        assert b"kept words" in data
        return [mark for mark in MARKS if mark in data]

    async with serving() as api:
        await api.fill([{"content": "kept words", "role": "user", **DROPPED}], mode=mode)
        assert (tmp_path / "ctxstream.db-wal").stat().st_size
        assert marks_on_disk() == on_disk
    assert marks_on_disk() == on_disk
