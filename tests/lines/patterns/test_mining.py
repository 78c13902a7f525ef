import random
import re
from collections import Counter
from statistics import fmean

import numpy as np
import pytest

from ctxstream.lines.entries import Entries
from ctxstream.lines.patterns.mining import mine
from ctxstream.lines.patterns.shapes import Shapes
from loadtest.patterns import batches_of, grouping_accuracy, labelled_logs, our_patterns
from tests.shared import SHARED, needs_shared

USERS = "root admin oracle guest git deploy".split()


def patterns_of(lines):
    return our_patterns(batches_of(lines))


def texts_of(lines):
    return sorted({pattern.text for pattern in patterns_of(lines)})


ONE_KIND = {
    "<*> web sshd[<*>]: Failed password for <*> from <*> port <*> ssh2": [
        f"Dec {n} 06:55:4{n} web sshd[{n}]: Failed password for {user} from h{n} port {n} ssh2"
        for n, user in enumerate(USERS)
    ],
    "<*> cron[<*>]: job ran": [
        "Jun 14 15:16:01 alpha cron[1]: job ran",
        "Jul  2 01:00:00 beta cron[2]: job ran",
    ],
    "<*> WARN [<*>] net.Client: Address changed": [
        "2024-01-02 10:00:01,978 WARN [main] net.Client: Address changed",
        "2024-01-02 10:00:02,001 WARN [Pool worker 3 on port[80]] net.Client: Address changed",
    ],
    "closed, <*> sent": ["closed, 403 bytes sent", "closed, 1300 bytes (1.2 KB) sent"],
    "asked to delete <*>": ["asked to delete b_-1", "asked to delete b_2 b_-3 b_4"],
    "lookup of <*> failed": ["lookup of example.org failed", "lookup of 10.0.0.1 failed"],
    "no such user <*> here": [f"no such user {user} here" for user in [*USERS, "info", "x1"]],
    'level=info msg="cache miss" user=<*> zone=<*>': [
        f'level=info msg="cache miss" user={user} zone={zone}'
        for user, zone in zip(USERS, "abcdef", strict=True)
    ],
    '{"msg":"sent","to":{"name":"<*>"},"ms":<*>}': [
        '{"msg":"sent","to":{"name":"Ada Lovelace"},"ms":1}',
        '{"msg":"sent","to":{"name":"Bo"},"ms":2}',
    ],
    "name: <*>; home town: <*>": [
        "name: Ada; home town: Zürich",
        "name: Émile Zola; home town: Rio de Janeiro",
        "name: Alfred; home town: Oslo",
        "name: Bo; home town: Beijing",
    ],
    "用户<*>登录成功": [f"用户{name}登录成功" for name in "张三 李四 王小明 赵六 欧阳锋".split()],
    '<*> - - [<*> +0000] "GET <*> HTTP/1.1" 200 <*>': [
        '1.1.1.1 - - [10/Oct/2020:13:55:36 +0000] "GET /a HTTP/1.1" 200 5 "-" "curl/8.1"',
        '::1 - - [11/Oct/2020:13:55:37 +0000] "GET /b HTTP/1.1" 200 6 "http://a.org/" "Some bot"',
    ],
    "request <*> failed … java.io.IOException": [
        "request 1 failed\njava.io.IOException: reset\n\tat a.B.c(B.java:1)",
        "request 2 failed\njava.io.IOException: closed\n\tat d.E.f(E.java:2)\n\tat g.H.i(H.java:3)",
    ],
}


@pytest.mark.parametrize("text", ONE_KIND)
def test_entries_of_one_kind_make_one_readable_pattern(text):
    assert texts_of(ONE_KIND[text]) == [text]


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("{} password for root from 10.0.0.1", "Accepted Failed"),
        ("10:00:01 {} pool: lost a connection", "DEBUG INFO WARN ERROR FATAL"),
        ("10:00:01 [{}] pool: lost a connection", "notice error"),
        ("the worker {} after 5 s", "started stopped paused resumed migrated restored"),
        ("{}1229 10:00:01.5 7 main.go:9] sync", "I W E"),
        ("10:00:01 View: {}", "show hide expand fold dim focus blur scroll zoom pan tap drag drop"),
        ("event={} user=bob", "signup purchase refund upgrade invite export"),
        ("cached={} took=5", "true false"),
        ('"GET /a HTTP/1.1" {} 12', "200 301 404 500 502 503"),
        ('"{} /a HTTP/1.1" 200 12', "GET PUT POST HEAD DELETE"),
        ("job 1 failed\nTraceback:\n  File x\n{}: 3", "KeyError OSError app.BadException"),
        ("用户张三登录{}了", "成功 失败"),
    ],
)
def test_a_meaningful_word_keeps_entries_apart(form, words):
    assert len(texts_of([form.format(word) for word in words.split()])) == len(words.split())


def test_a_word_that_comes_and_goes_before_many_messages_is_a_part_of_their_header():
    messages = ["clock was set", "disk is quiet", "link came back"]
    lines = [f"at 1 {host} 9 {message}" for host in ("n1", "master") for message in messages]
    assert texts_of(lines) == [f"at 1 <*> 9 {message}" for message in messages]


def test_actions_on_the_same_things_stay_apart():
    things = "apt bash curl dash gawk less make perl".split()
    actions = ["install", "purge", "upgrade"]
    lines = [f"10:00:01 {action} {thing} now" for action in actions for thing in things]
    assert texts_of(lines) == [f"<*> {action} <*> now" for action in actions]


def test_words_that_vary_together_and_never_repeat_are_variables():
    names = [f"x{a}{b}" for a in "ghijk" for b in "lmnopq"]
    lines = [f"mail from {name} went to {name[::-1]} today" for name in names]
    assert texts_of(lines) == ["mail from <*> went to <*> today"]


def test_free_text_in_a_column_is_a_value_unless_it_repeats():
    dice, words = random.Random(0), "red big old wooden chair lamp with very nice legs".split()
    rows = [f"sku: {n}; note: {' '.join(dice.sample(words, 5))}" for n in range(80)]
    assert texts_of(rows) == ["sku: <*>; note: <*>"]
    assert len(texts_of(rows * 5)) > 50


def test_an_id_lasts_while_values_begin_to_vary():
    [early] = patterns_of(["took 5 ms on port 80"])
    late, _ = patterns_of(["took 5 ms on port 80", "took 7 ms on port 81"])
    assert (early.text, late.text) == ("took 5 ms on port 80", "took <*> ms on port <*>")
    assert early.id == late.id
    assert re.fullmatch("[0-9a-f]{12}", early.id)


@pytest.mark.parametrize("piece", ["word ", "x", "用", "[a ", "k=v ", "1,", '"', "\0", "é1 a "])
def test_a_huge_entry_has_a_short_pattern(piece):
    [text] = texts_of([piece * 100_000])
    assert len(text) <= 1000


def test_no_entries_make_no_patterns():
    assert mine(Shapes(), np.zeros(0, np.int64)) == []


def _random_lines(dice):
    pieces = [*USERS, *"user for failed a.b c.d 1 22 KB true GET 用 户 名 é May /x".split()]
    pieces = dice.sample(pieces, dice.choice([3, 8, len(pieces)]))
    gaps = dice.sample([" ", " ", "", ": ", "=", ", ", "; ", " [", "] ", '"', '="', "\n"], 4)
    return [
        "".join(dice.choice(each) for _ in range(dice.randint(0, 5)) for each in (pieces, gaps))
        for _ in range(150)
    ]


@pytest.mark.parametrize("seed", range(60))
def test_patterns_divide_the_shapes_whatever_the_order_of_the_entries(seed):
    dice = random.Random(seed)
    lines = _random_lines(dice)
    shapes = Shapes()
    patterns = mine(shapes, np.bincount(shapes.number(Entries.of(lines))))
    assert sorted(n for pattern in patterns for n in pattern.shapes) == list(range(len(shapes)))
    assert len({pattern.id for pattern in patterns}) == len(patterns)

    def result(lines):
        found = our_patterns(Entries.of(lines[at : at + 40]) for at in range(0, len(lines), 40))
        return Counter((line, each.id, each.text) for line, each in zip(lines, found, strict=True))

    assert result(dice.sample(lines, len(lines))) == result(lines)


def test_accuracy_counts_only_groups_that_are_exactly_a_template():
    assert grouping_accuracy([1, 1, 2, 3, 4, 4], list("aabbcd")) == 2 / 6


@needs_shared
def test_real_logs_are_grouped_as_their_labels_say():
    accuracies = [
        grouping_accuracy([pattern.id for pattern in patterns_of(lines)], labels)
        for lines, labels in labelled_logs(SHARED / "data/logs").values()
    ]
    assert fmean(accuracies) >= 0.9
