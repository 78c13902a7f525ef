import bz2
import gzip
import json
import lzma
import random
import zipfile

import pytest

from ctxstream.formats.compression import zstd
from tests.designs import file_of, node
from tests.formats.archives.building import PNG, tar_of, zip_of
from tests.formats.pdf.building import SCAN, pdf_of
from tests.formats.reading import attempt_whole, read_whole
from tests.programs import needs, run

MEMBERS = {
    "docs/guide.md": "# Guide\n\n## Feeding\n\nherring",
    "data/zoo.csv": "name,pool\nWally,north\n",
    "report": pdf_of(["", "tusks"]),
}
COMPRESSORS = [gzip.compress, bz2.compress, lzma.compress, zstd.compress]
each_compressor = pytest.mark.parametrize("compress", COMPRESSORS, ids=["gz", "bz2", "xz", "zst"])
each_archive = pytest.mark.parametrize("pack", [zip_of, tar_of])


def summary(passages):
    return [(p.member, p.title, p.line or p.page, p.content.splitlines()[-1]) for p in passages]


@each_archive
def test_each_member_is_read_by_its_own_format_with_its_path_first(pack):
    passages = read_whole(pack(MEMBERS))

    assert summary(passages) == [
        ("docs/guide.md", "docs/guide.md > Guide", 1, "# Guide"),
        ("docs/guide.md", "docs/guide.md > Guide > Feeding", 3, "herring"),
        ("data/zoo.csv", "data/zoo.csv", 1, "name: Wally; pool: north"),
        ("report", "report", 2, "tusks"),
    ]
    assert passages[1].trail == ["docs/guide.md", "Guide", "Feeding"]


@each_compressor
def test_compression_changes_no_passage(compress):
    table = b"name,pool\nWally,north\n"

    assert read_whole(compress(tar_of(MEMBERS))) == read_whole(tar_of(MEMBERS))
    assert read_whole(compress(table), "zoo.csv.xz") == read_whole(table, "zoo.csv")
    assert read_whole(compress(table[:7]) + compress(table[7:]), format="csv") == read_whole(
        table, "zoo.csv"
    )


@each_compressor
def test_a_cut_or_a_bomb_is_found_before_any_passage(compress):
    text = b"walrus\n" * 400_000

    cut = attempt_whole(compress(text)[:-6], "a.log")
    bomb = attempt_whole(compress(text), "a.log", max_unpacked_bytes=2**20)

    assert (cut[0], cut[2].code) == ([], "bad_document")
    assert (bomb[0], bomb[2].code) == ([], "too_large")


def test_the_limit_is_shared_by_all_members_and_levels():
    inner = zip_of({"a.txt": " " * 400_000})

    _, skipped, error = attempt_whole(zip_of(dict.fromkeys("abc", inner)), max_unpacked_bytes=2**20)

    assert (skipped, error.code) == ([], "too_large")


def test_empty_members_count_too():
    inner = zip_of(dict.fromkeys(map(str, range(100)), ""))

    error = attempt_whole(zip_of(dict.fromkeys("abc", inner)), max_unpacked_bytes=2**20)[2]

    assert error.code == "too_large"


def test_data_after_the_end_of_a_stream_is_not_dropped_silently():
    rest = lzma.compress(random.Random(0).randbytes(300_000))

    assert attempt_whole(lzma.compress(b"one") + b"x" + rest)[2].code == "bad_document"


def test_a_path_that_comes_twice_is_told_apart():
    twice = tar_of({"a/b.txt": "old"})[:1024] + tar_of({"a/b.txt": "new"})

    assert [passage.member for passage in read_whole(twice)] == ["a/b.txt", "a/(2) b.txt"]


def test_an_archive_in_an_archive_has_both_paths():
    [passage] = read_whole(zip_of({"old/logs.tar.gz": gzip.compress(tar_of({"./a.log": "up"}))}))

    assert (passage.member, passage.trail) == (
        "old/logs.tar.gz/a.log",
        ["old/logs.tar.gz", "a.log"],
    )


def test_nesting_without_end_is_named_and_the_rest_is_read():
    data = zip_of({"a.txt": "core"})
    for _ in range(10):
        data = zip_of({"z": data})

    passages, [skipped], _ = attempt_whole(zip_of({"z": data, "b.txt": "kept"}))

    assert ([p.content for p in passages], skipped.code) == (["kept"], "too_deep")


@each_archive
def test_members_that_cannot_be_read_are_named_and_the_others_go_in(pack):
    members = {
        "logo.png": PNG,
        "scan.pdf": pdf_of([SCAN]),
        "cut.docx": zip_of({"a": "b"})[:-9],
        "old.txt": b"good\ncaf\xe9\n",
        "__MACOSX/._ok.txt": b"\0\5\x16\7",
        "ok.txt": "fine",
    }

    passages, skipped, error = attempt_whole(pack(members))

    assert ([p.content for p in passages], error) == (["good", "fine"], None)
    assert [each[:2] for each in skipped] == [
        ("scan.pdf", "no_text"),
        ("cut.docx", "bad_document"),
        ("old.txt", "bad_encoding"),
        ("logo.png", "binary_file"),
    ]


def test_failures_are_listed_before_any_number_of_pictures():
    members = {f"{n}.png": PNG for n in range(150)} | {"a.json": "{", "b.txt": "b"}

    _, skipped, _ = attempt_whole(zip_of(members))

    assert (len(skipped), skipped[0].name) == (100, "a.json")


def test_an_archive_with_no_text_is_refused():
    error = attempt_whole(zip_of({"logo.png": PNG}))[2]

    assert error.code == "no_text"
    assert "logo.png: This is an image" in error.message


def test_a_member_with_a_wrong_checksum_gives_no_text():
    data = zip_of({"a.txt": "walrus", "b.txt": "seal"}, zipfile.ZIP_STORED)

    passages, [skipped], _ = attempt_whole(data.replace(b"walrus", b"walnut"))

    assert ([p.content for p in passages], skipped[:2]) == (["seal"], ("a.txt", "bad_document"))


@pytest.mark.parametrize("size_bytes", [700, 1024, 1300, 2048])
def test_a_tar_that_is_cut_anywhere_is_refused(size_bytes):
    passages, _, error = attempt_whole(tar_of({"a": "x", "b": "y"})[:size_bytes])

    assert (passages, error.code) == ([], "bad_document")


def test_a_path_is_only_a_label(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = ["../up.txt", f"{tmp_path}/abs.txt", "two\nlines.txt", "deep/" * 300 + "a.md"]

    passages = read_whole(tar_of(dict.fromkeys(paths, "text")))

    assert [p.member for p in passages[:3]] == [*paths[:2], "two lines.txt"]
    assert passages[3].title.endswith("deep/a.md")
    assert len(passages[3].title) <= 256
    assert list(tmp_path.iterdir()) == []


def test_the_layers_of_two_designs_do_not_mix():
    design = json.dumps(file_of(node("1:1", "Card", "FRAME", node("1:2", "Label", "TEXT"))))

    labels = [
        p for p in read_whole(zip_of({"a.json": design, "b.json": design})) if p.node_id == "1:2"
    ]

    assert [(p.trail[0], p.trail[-1], p.title, p.parent_link) for p in labels] == [
        ("a.json", "Card", "Label", None),
        ("b.json", "Card", "Label", None),
    ]


def test_the_encoding_of_the_upload_holds_for_members_and_their_names():
    data = zip_of({"NAME.txt": "库存不足".encode("gbk")}).replace(b"NAME", "库存".encode("gbk"))

    assert summary(read_whole(data, encoding="gbk")) == [("库存.txt", "库存.txt", 1, "库存不足")]


@needs("zip", "tar")
def test_archives_that_real_programs_wrote(tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/café.txt").write_text("open")
    (tmp_path / "in/link.txt").symlink_to("café.txt")
    (tmp_path / "secret.txt").write_text("hidden")
    with (tmp_path / "hole").open("wb") as file:
        file.truncate(2**31)

    def packed(*command):
        return attempt_whole(run(*command, cwd=tmp_path))

    for passages, skipped, _ in (packed("zip", "-ry", "-", "in"), packed("tar", "-cz", "in")):
        assert [(p.member, p.content) for p in passages] == [("in/café.txt", "open")]
        assert [each.name for each in skipped] == ["in/link.txt"]
    assert packed("zip", "-P", "pw", "-", "secret.txt")[2].code == "encrypted_document"
    assert packed("tar", "-cS", "hole")[2].code == "too_large"
