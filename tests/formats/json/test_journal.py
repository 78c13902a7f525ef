import json

import pytest

from tests.formats.reading import contents

COLOURED = list('\x1b[1;31mpump "Süd" stalled\x1b[0m'.encode())
WAYS = [
    ("jsonl", json.dumps),
    ("jsonl", lambda record: json.dumps(record, separators=(",", ":"))),
    ("json", lambda record: json.dumps(record, indent="\t", separators=(",", " : "))),
    ("json", lambda record: json.dumps([record, record])),
    ("json", lambda record: json.dumps(record, indent=3000)),
]
every_way = pytest.mark.parametrize(("format", "dump"), WAYS)


@every_way
@pytest.mark.parametrize(
    ("record", "seen"),
    [
        ({"MESSAGE": COLOURED}, 'MESSAGE: pump "Süd" stalled'),
        ({"MESSAGE": list(b"bad \xff byte")}, "MESSAGE: bad   byte"),
        ({"__CURSOR": "s=1", "CODE_FUNC": list(b"open\0valve")}, "CODE_FUNC: open valve"),
        ({"MESSAGE": ["first", COLOURED]}, 'MESSAGE: [first, pump "Süd" stalled]'),
    ],
)
def test_a_byte_array_reads_as_its_text(format, dump, record, seen):
    assert seen in contents(dump(record), format)[0]


@every_way
@pytest.mark.parametrize(
    "record",
    [
        {"message": [104, 105, 10]},
        {"SCORES": [72, 85, 90, 10]},
        {"MESSAGE": [1, 2, 3]},
        {"MESSAGE": [104, 105, 300]},
        {"MESSAGE": []},
        {"MESSAGE": "ok", "SCORES": [72, 85, 90]},
        {"MESSAGE": "ok", "RGB": [255, 128, 0]},
    ],
)
def test_other_arrays_stay_numbers(format, dump, record):
    key, numbers = list(record.items())[-1]
    assert f"{key}: {numbers}" in contents(dump(record), format)[0]
