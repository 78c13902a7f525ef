"""A text is found by the way that a person types it, and what was typed exactly ranks first."""

import pytest

from tests.api_calls import ids

# What is typed, a text that it must find, and one that it must not.
KINDS = {
    "timestamps": [
        ('"09:15:03"', "2031-03-16T09:15:03Z", "2031-03-16T09:15:04Z"),
        ('"09:15"', "2031-03-16t09:15:03.250+02:00", "2031-03-16T09:16:15Z"),
        ('"2031-03-16 09:15"', "2031-03-16T09:15:03Z", "2031-03-17T09:15:03Z"),
        ('"2031-03-16T09:15"', "2031-03-16 09:15:03,250", "2031-03-16 10:15:03,250"),
        ("20310316", "dump-20310316T091503Z.tar", "dump-20310317T091503Z.tar"),
        ('"2031-03-16T"', "2031-03-16T09:15:03Z", "2031-03-17T09:15:03Z"),
        ("20310316T*", "20310316T091503Z", "20310317T091503Z"),
        ('"T09:15"', "2031-03-16T09:15:03Z", "2031-03-16T09:16:03Z"),
        ("+2031-03-16", "backup 20310316", "backup 20310317"),
    ],
    "versions": [
        ('"2.4.7"', "tag V2.4.7-rc1", "tag v2.4.8"),
        ('"v2.4.7"', "nginx/2.4.7", "nginx/2.7.4"),
        ('"api v2"', "api v2.4", "api v3.2"),
        ("v2", "api v2.4", "api v3.2"),
    ],
    "starts of ids": [
        ("C83AF1", "c83af19e04b7d265", "0c83af19e04b7d26"),
        ("4815162", "4815162e42b7d265", "48151623"),
        ("deadbee", "deadbeef04b7d265", "deadbe0f04b7d265"),
        ("550e840", "550e8400-e29b-41d4-a716-446655440000", "550e8410-e29b"),
        ("01ARZ3NDE", "01ARZ3NDEKTSV4RRFFQ69G5FAV", "01ARZ3NDFKTSV4RRFFQ69G5FAV"),
        ("NffrFeUf", "cus_NffrFeUfNV2Hib", "cus_nffrfevfnv2hib"),
        ("c83af19", "0xC83AF19E04B7", "0xC83AF18E04B7"),
        ("c83af19", "v1.2-14-gc83af19e04", "v1.2-14-gc83af18e04"),
        ("+sha256:c83af19", "sha256:c83af19e04b7", "sha1:c83af19e04b7"),
        ("SKU48215", "SKU48215", "SKU482159"),
        ("worker12", "worker12", "worker123"),
        ('"c83af19"', "c83af19", "c83af19e04b7d265"),
    ],
    "digits after letters": [
        ("123", "abc123", "abc1234"),
        ("1042", "failed with E1042", "failed with E1043"),
        ("iphone", "iPhone15", "Pixel15"),
        ("SKU48215", "SKU-48215", "SKU71930"),
    ],
    "thousands": [
        ("1350000", "1.350.000 €", "1.350 €"),
        ("1350", "1\u202f350,50 €", "1.350 s"),
        ("1350000", "CHF 1'350'000", "1,350,000,000"),
        ("1350000", "₹13,50,000", "13,50"),
        ("1350", "١٬٣٥٠", "١٬٣٥١"),
        ("1,350,000", "1350000", "1350"),
        ('"1350.50"', "$1,350.50", "$1,350.75"),
        ('"1,350.50"', "$1350.50", "$1350.75"),
        ('"1,350,000"', "1_350_000", "1,350"),
    ],
    "hyphens": [
        ("email", "two e-mails", "e or mail"),
        ("+Wi-Fi", "wifi", "fi wi"),
        ('"Wi-Fi drops"', "the wifi drops", "drops the wifi"),
        ("covid19", "COVID\u201119", "COVID-20"),
        ("+SHA-256", "sha256", "sha512"),
        ("wif*", "Wi-Fi", "wi fi"),
        ("endtoend", "end-to-end", "end to"),
        ("ктото", "кто-то", "кто"),
    ],
    "Arabic": [
        ("بيت", "وبالبيت", "بنت"),
        ("والمدرسة", "مدرسه", "مدينة"),
        ("اسلام", "فالإسلام", "سلم"),
        ("سيارة", "للسيارات", "طيارة"),
        ("موسي", "وموسى", "عيسى"),
    ],
    "escapes": [
        ("zürich", r'{"city": "Z\\u00fcrich"}', "Zug"),
        ("😀", r"\ud83d\ude00", r"\ud83d\ude01"),
        ('"build failed"', r"\033[1mbuild\033[0m \e[31mfailed", "failed build"),
        ("refused", "#033[0;31mrefused^[[0m", "accepted"),
        ('"traceback file"', "Traceback:#015#012#011File", "File Traceback"),
        ("404", "failed#012404 now", "failed#012405 now"),
        ('"annual report"', "/annual%20report.pdf", "/report%20annual.pdf"),
        ("库存", "?q=%E5%BA%93%E5%AD%98", "?q=%E5%BA%93"),
        ("r%C3%A9sum%C3%A9", "résumé", "sum"),
        ("error", r"\u001b[31mERROR\u001b[0m\u001b[38:5:2mapp", "errorapp"),
        ("refused", "[1;31mrefused[0m", "[1;31maccepted[0m"),
        ('"done add user"', "done #012 add#012user", "add user done"),
    ],
    "what may be no escape, or is itself wanted": [
        ("012abc", "fill: #012abc", "fill: #011abc"),
        ("xdebug", r"C:\php\xdebug.dll", r"C:\php\xcache.dll"),
        ("2024", "like '%2024-01%'", "like '%2023-01%'"),
        ("%5d", 'printf("%5d")', 'printf("%3d")'),
        (r"\u2019", r"cannot encode u'\u2019'", r"cannot encode u'\u2018'"),
    ],
}


@pytest.mark.parametrize("kind", KINDS)
async def test_each_kind_is_found_and_marked_by_passage_and_by_line(api, kind):
    for number, (q, wanted, other) in enumerate(KINDS[kind]):
        document = f"d{number}"
        await api.fill([other, wanted], document)
        for by in ("passage", "line"):
            hits = (await api.search(q, by=by, document=document))["hits"]
            assert (q, [hit["snippet"] for hit in hits]) == (q, [wanted])
            assert hits[0]["highlights"], q


EXACT = [
    ('"def wait_for"', "def wait_for(fut, timeout):", "def wait_for_socket(): wait_for_socket"),
    ("get_user_id", "x.get_user_id()", "get_user_id_list"),
    ("asyncio.wait", "asyncio.wait(tasks)", "asyncio.wait_for"),
    ("max-age", "max-age=60", "s-max-age"),
    ("2.4.7", "2.4.7", "v2.4.7"),
    ("v2.4.7", "v2.4.7", "2.4.7"),
    ("1.2.3", "1.2.3", "1.2.3.4"),
    ("c83af19", "c83af19", "c83af19e04b7d265"),
    ("48215", "48215", "SKU48215 SKU48215"),
    ("1350000", "1350000", "1,350,000"),
    ("1,350,000", "1,350,000", "1350000"),
    ("resign", "resign", "re-sign re-sign"),
    ("re-sign", "re-sign", "resign"),
    ("covid19", "covid19", "covid-19"),
    ("https://aws.example.com/dns/", "at https://aws.example.com/dns/", "https://aws.example.com/"),
    ("a/wait_for.py:12", "a/wait_for.py:12", "a wait for py 12"),
    ("wait_for.py:12", "test_wait_for.py:12", "wait for py 12"),
    ("2031-03-15T10", "2031-03-15T10:22:01Z", "2031-03-15T11:10:01Z"),
]


async def test_what_was_typed_exactly_ranks_first_though_later_longer_and_more_common(api):
    for number, (q, exact, near) in enumerate(EXACT):
        document = f"d{number}"
        await api.fill([near, *[f"{exact} is here"] * 3], document)
        for by in ("passage", "line"):
            assert (q, ids(await api.search(q, by=by, document=document))) == (q, [1, 2, 3, 0])


async def test_an_arabic_word_ranks_first_with_the_ending_that_was_typed(api):
    await api.fill(["على", "علي"])

    assert ids(await api.search("علي")) == [1, 0]
    assert ids(await api.search("على")) == [0, 1]


async def test_an_excluded_word_is_excluded_in_its_other_spellings(api):
    await api.fill(["down: Wi-Fi", "down: wifi", "down: cable"])

    assert ids(await api.search("down -wifi")) == ids(await api.search("down -wi-fi")) == [2]


async def test_an_excluded_id_does_not_exclude_longer_ones(api):
    await api.fill(["login c83af19", "login c83af19e04b7"])

    assert ids(await api.search("login -c83af19")) == [1]


async def test_a_count_by_line_takes_in_other_spellings_and_escapes(api):
    lines = ["20 wifi", "a%20b Wi-Fi", "sku20 wifi wifi", "20 20 w%C3%AFfi", "none"]
    filler = "and so on " * 30
    blocks = [f"{line} {filler}\n" * 4 for line in lines] + [f"{each}\n" for each in lines] * 9
    await api.put("".join(blocks * 80).encode(), "app.log")

    assert (await api.search("wifi", by="line"))["matches"] == 4 * 13 * 80
    assert (await api.search("20", by="line"))["matches"] == 3 * 13 * 80


async def test_a_common_id_is_not_refused_as_too_broad_a_prefix(serving):
    async with serving(limits={"max_prefix_matches": 5}) as api:
        await api.fill(["build c83af19e04b7"] * 11)

        assert (await api.search("c83af19e04b7"))["matches"] == 11
        assert (await api.search("c83af19"))["matches"] == 11
