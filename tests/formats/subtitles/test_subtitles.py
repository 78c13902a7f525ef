import pytest

from tests.formats.reading import attempt, contents, read

SUBRIP = (
    "1\n00:01:02,500 --> 00:01:04,000\n{\\an8}they <i>mended\nthe</i>\n\n"
    '2\n00:01:04,000 --> 00:01:06,250 X1:1 X2:9\n<font color="red">salt &amp; ice</font> barge\n'
)


def clock(seconds):
    return f"00:{int(seconds) // 60:02}:{seconds % 60:06.3f}"


def subrip(*cues):
    return "".join(
        f"{number}\n{clock(start)} --> {clock(end)}\n{text}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        (SUBRIP, (3, 8)),
        ("\ufeff" + SUBRIP.replace("\n", "\r\n"), (3, 8)),
        (SUBRIP.replace("\n", "\r"), (1, 1)),
        (SUBRIP.replace("\n\n", "\n"), (3, 7)),
        (SUBRIP.replace("\n", "\n\n"), (5, 15)),
        (SUBRIP.replace("00:01", "01").replace(",", "."), (3, 8)),
        (SUBRIP.replace("500", "5").replace(" --> ", "-->").rstrip(), (3, 8)),
    ],
)
def test_cues_read_as_running_text_with_their_times(source, lines):
    [passage] = read(source, "subtitles", step=1)
    assert passage.content == "they mended the salt & ice barge"
    assert (passage.time, passage.end_time) == ("00:01:02.500", "00:01:06.250")
    assert (passage.line, passage.end_line) == lines


def test_webvtt_gives_its_voices_and_none_of_its_blocks():
    source = (
        "WEBVTT\nKind: captions\n\nSTYLE\n::cue { color: red }\n\nREGION\nid:top\n\n"
        "NOTE checked\ntwice\n\nintro\n00:01.000 --> 00:02.000 align:start line:0%\n"
        "<v.loud Ada King>we <c.x>left</c><00:01.500> at</v>\n\n"
        "a1/2-0\n00:02.000 --> 00:03.000\n<v Ada King>noon <v Bo>1 &lt; 2\nNOTE this\n"
    )
    assert contents(source, "subtitles") == ["Ada King: we left at noon\nBo: 1 < 2 NOTE this"]


def test_rolling_captions_are_read_once():
    source = "WEBVTT\n\n" + subrip(
        (0, 2, " \nthe tide<00:00:01.000><c> turns</c>"),
        (2, 2.01, "the tide turns\n "),
        (2.01, 4, "the tide turns\nat six"),
        (4, 4.01, "at six\n "),
        (4.01, 6, "at six\ntonight"),
    )
    assert contents(source, "subtitles") == ["the tide turns at six tonight"]


def test_what_is_said_twice_and_spoken_numbers_stay():
    source = subrip((0, 1, "No."), (1, 2, "No."), (2, 3, "1984"), (3, 4, "a --> b"))
    assert contents(source, "subtitles") == ["No. No. 1984 a --> b"]


def test_a_chinese_word_is_whole_across_cues():
    assert contents(subrip((0, 1, "库存"), (1, 2, "不足")), "subtitles") == ["库存不足"]


def test_text_outside_cues_is_kept():
    passages = read("A talk\n\n" + subrip((1, 2, "one\n\nstray")), "subtitles")
    assert [(p.content, p.time) for p in passages] == [
        ("A talk", None),
        ("one stray", "00:00:01.000"),
    ]


@pytest.mark.parametrize(("mark", "pause"), [(".", 0), ("", 1)])
def test_a_passage_ends_with_a_sentence_or_at_the_longest_pause(mark, pause):
    cues = [
        (
            2 * n + pause * (n > 7),
            2 * n + 2 + pause * (n > 7),
            f"{'word ' * 9}w{n}{mark * (n == 7)}",
        )
        for n in range(100)
    ]
    first, second, *others = read(subrip(*cues), "subtitles")
    assert first.content.endswith(f"w7{mark}")
    assert (first.end_time, second.time) == (clock(16), clock(16 + pause))
    assert all(len(passage.content) <= 700 for passage in others)


def test_a_long_silence_starts_a_passage():
    source = subrip((0, 1, "one"), (5, 6, "two"), (16, 17, "three"))
    assert contents(source, "subtitles") == ["one two", "three"]


def test_an_endless_line_is_refused_and_what_came_before_stays():
    passages, error = attempt(subrip((0, 1, "kept")) + "x" * 2000, "subtitles", limit=1000)
    assert ([p.content for p in passages], error.code) == (["kept"], "too_large")
    assert error.message.startswith("Line 5 ")
