import gzip
from itertools import islice

import pytest

from ctxstream.errors import BadContent, Unsupported
from ctxstream.formats.compression import PIECE_BYTES, Inflater, zstd

TEXT = b"".join(b"line %d\n" % number for number in range(20_000))
codings = pytest.mark.parametrize(
    ("coding", "compress"), [("gzip", gzip.compress), ("zstd", zstd.compress)], ids=["gz", "zst"]
)


def inflate(coding, data, step=1 << 20):
    inflater = Inflater(coding)
    pieces = [p for at in range(0, len(data), step) for p in inflater.feed(data[at : at + step])]
    inflater.close()
    assert max(map(len, pieces)) <= PIECE_BYTES
    return b"".join(pieces)


@codings
@pytest.mark.parametrize("step", [1, 999, 1 << 20])
def test_every_member_is_inflated(coding, compress, step):
    parts = [TEXT, b"", b"x" * PIECE_BYTES, b"end"]
    assert inflate(coding, b"".join(map(compress, parts)), step) == b"".join(parts)


def test_a_plain_body_is_sliced():
    assert inflate(None, TEXT) == inflate("Identity", TEXT) == TEXT


@codings
@pytest.mark.parametrize("length", [0, 5, 3000, -1])
def test_a_truncated_body_is_an_error(coding, compress, length):
    with pytest.raises(BadContent, match="truncated"):
        inflate(coding, compress(TEXT)[:length])


@codings
def test_data_that_is_not_compressed_is_an_error(coding, compress):
    with pytest.raises(BadContent, match=f"cannot be read as {coding}"):
        inflate(coding, compress(b"fine") + b"and then plain text")


@codings
def test_a_bomb_is_inflated_only_as_far_as_it_is_read(coding, compress):
    bomb = compress(bytes(1 << 20)) + b"an error that is never reached"
    assert list(islice(Inflater(coding).feed(bomb), 2)) == [bytes(PIECE_BYTES)] * 2


def test_a_huge_zstd_window_is_refused():
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 27})
    with pytest.raises(BadContent, match="--long"):
        inflate("zstd", compressor.compress(b"small") + compressor.flush())


def test_another_coding_is_unsupported():
    with pytest.raises(Unsupported, match="gzip or zstd"):
        Inflater("br")
