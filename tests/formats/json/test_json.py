import json

import pytest

from ctxstream.errors import TooLarge
from ctxstream.model.passage import Passage
from tests.formats.reading import attempt, contents, holding, read


def test_small_siblings_share_a_passage():
    source = '{"a/b": {"on": true, "ids": [98765432109876543210, 1.10]}, "~": null, "e": {}}'
    content = "a/b: {on: true, ids: [98765432109876543210, 1.10]}\n~: null\ne: {}"
    members, shape = ["a~1b", "~0", "e"], "{3:{2:4,3:[20,4]},1:4,1:{}}"
    assert read(source, "json") == [Passage(content, pointer="", members=members, shape=shape)]


def test_every_record_is_where_its_pointer_and_members_say():
    users = [{"login": f"user{number}x", "bio": "words " * 20} for number in range(400)]
    passages = read(json.dumps({"v": 1, "paths": {"/users": users}, "z": 2}), "json")
    for number in range(400):
        passage = holding(passages, f"user{number}x")
        assert passage.title == "paths > /users"
        places = [f"{passage.pointer}/{key}" for key in passage.members or []] or [passage.pointer]
        assert f"/paths/~1users/{number}" in places
    assert (passages[0].content, passages[-1].content) == ("v: 1", "z: 2")


def test_a_long_string_is_split_under_its_own_pointer():
    passages = read(json.dumps({"a": 1, "body": "word " * 9000}), "json")
    assert {(p.pointer, p.title, p.members) for p in passages[1:]} == {("/body", "body", None)}


def test_values_may_follow_each_other():
    assert contents('{"a":1}{"b":2}\n"c" 4', "json") == ["a: 1", "b: 2", "c", "4"]


@pytest.mark.parametrize("padding", [0, 20_000])
@pytest.mark.parametrize("step", [1, 65536])
def test_comments_are_passages_of_their_own_and_trailing_commas_are_allowed(padding, step):
    source = (
        '// 5" disks\n{'
        + " " * padding
        + '"a": {"url": "//x/*", /* not\n} yet */ "n": [1/**/,],},\n'
        "} // end"
    )
    value, comments = read(source, "json", step=step)
    assert (value.content, value.pointer) == ("a: {url: //x/*, n: [1]}", "/a")
    assert comments == Passage('// 5" disks\n/* not\n} yet */\n/**/\n// end', line=1, end_line=4)


def test_a_repeated_key_loses_nothing():
    assert contents('{"name": "one", "name": "two", "x": NaN}', "json") == [
        "name: one\nname: two\nx: NaN"
    ]


def test_half_an_emoji_is_replaced_everywhere():
    assert read('{"k\\ud83d": "\\ude00 \\ud83d\\ude00"}', "json") == [
        Passage("k\ufffd: \ufffd 😀", "k\ufffd", pointer="/k\ufffd", shape="{2:3}")
    ]


@pytest.mark.parametrize("padding", [0, 20_000])
def test_json_that_only_resembles_figma_loses_no_text(padding):
    tree = {
        "children": [{"id": "2", "name": "memo", "type": "TEXT", "style": "formal"}, " " * padding],
        "id": "1",
        "name": "sales",
        "type": "GROUP",
        "constraints": "budget",
    }
    passages = read(json.dumps(tree), "json")
    assert holding(passages, "style: formal").node_id is None
    assert holding(passages, "constraints: budget").node_id is None


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ('{"a": "kept",\n"b": [1, ', "breaks off at line 2"),
        ('{"a": "kept",\n"b": "cut', "breaks off at line 2"),
        ('{"a": "kept",\n,}', "Line 2 has ','"),
        ('{"a": "kept",\n"b": }', "Line 2 has '}'"),
        ('{"a": "kept",\n# why\n"b": 1}', "Line 2 .* comment with //"),
        ('{"a": "kept", /* one\ntwo */ // three\n"b" 1}', "Line 3 has '1'"),
        ('{"a": "kept",\n/* why\n"b": 1}', "line 2, inside a comment"),
        ('{"a": "kept",\n"b": "C:\\data"}', "Line 2 .* escapes"),
        ('{"a": "kept"\n"b": 1}', "Line 2 .* needs a comma"),
        ('{"a": "kept"}\n]', "Line 2 has ']'"),
    ],
)
def test_bad_json_is_placed_and_what_came_before_stays(source, message):
    passages, error = attempt(source, "json")
    assert passages[0].content.startswith("a: kept")
    assert error.code == "bad_document"
    with pytest.raises(type(error), match=message):
        raise error


@pytest.mark.parametrize("depth", [3, 200, 5000])
def test_nesting_is_read_up_to_the_limit_and_no_further(depth):
    source = "[" * depth + '"]]deep"' + "]" * depth
    assert holding(read(source, "json", depth=depth), "deep")
    assert isinstance(attempt(source, "json", depth=depth - 1)[1], TooLarge)


@pytest.mark.parametrize("value", ['"{}"', "{}", '{{"{}": 1}}'])
def test_strings_numbers_and_keys_are_read_up_to_the_limit_and_no_further(value):
    source = "[" + value.format("7" * 5000) + "]"
    assert "".join(contents(source, "json", limit=5000)).count("7") == 5000
    assert isinstance(attempt(source, "json", limit=4999)[1], TooLarge)


@pytest.mark.parametrize("step", [7, 65536])
def test_the_members_of_a_large_object_read_like_those_of_a_small_one(step):
    members = '"a": 1.10, "é": "ü", "b\\n": "\\"", "c": null, "d": [-0, {}], "e": NaN, "f": ""'
    large = "{" + " " * 20_000 + members + "}"
    assert read(large, "json", step=step) == read("{" + members + "}", "json")


@pytest.mark.parametrize("member", ['"b": 1x', '"b": truer', '"b": [1 2]', '"b" 1'])
def test_a_bad_member_of_a_large_object_is_placed(member):
    passages, error = attempt("{" + " " * 20_000 + f'"a": "kept",\n{member}}}', "json")
    assert passages[0].content.startswith("a: kept")
    assert error.message.startswith("Line 2 has")
