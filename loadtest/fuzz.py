"""Damage small files at random and feed them to the parsers: `python -m loadtest.fuzz`.

Only a CtxstreamError may come out, every passage must be fit to store, and the cutting must not
matter. A failure names the seed that repeats it.
"""

import gzip
import json
import random
from collections import Counter
from dataclasses import asdict

import click
import orjson

from ctxstream.errors import CtxstreamError
from ctxstream.formats.code.messages import Window
from ctxstream.formats.code.splitting import split
from ctxstream.formats.compression import Inflater, zstd
from ctxstream.formats.reader import FileReader
from ctxstream.formats.registry import FORMATS
from ctxstream.formats.titles import MAX_TITLE_CHARS
from ctxstream.model.file import FileSpec
from ctxstream.model.passage import MAX_PASSAGE_BYTES, Passage

MAX_FILE_BYTES = 100_000
_MAX_PARSED_HERE_BYTES = 8000
"""This process has no limit on its memory."""

_PAINT = {"type": "SOLID", "color": {"r": 1, "g": 0.5, "b": 0, "a": 1}}
_LAYERS = [
    {"id": "1:2", "name": "Vector 1", "type": "VECTOR", "fills": [_PAINT]},
    {"id": "1:3", "name": "Hi", "type": "TEXT", "characters": "你好", "style": {"fontSize": 9}},
]
_FRAME = {
    "id": "1:1",
    "name": "Card",
    "type": "FRAME",
    "children": _LAYERS,
    "absoluteBoundingBox": {"width": 9, "height": 9},
    "strokes": [_PAINT],
    "layoutMode": "VERTICAL",
    "effects": [{"type": "LAYER_BLUR", "radius": 2}],
    "componentId": "2:2",
    "componentProperties": {"Size": {"value": "Large"}},
}
_DESIGN = {"document": _FRAME, "styles": {"2:1": {"key": "k", "name": "Red", "description": "d"}}}
_IMAGE = "data:image/png;base64," + "iVBORw0KGgo+AAA/" * 4
_JOURNAL = '{"MESSAGE": [27, 91, 109, 104, 105], "A": "' + _IMAGE + '=="}\n'

SAMPLES = {
    "text": f"\x1b[31mERROR\x1b[0m café\r\n\tat Main.run\n\n超时 {_IMAGE} again\n",
    "markdown": "---\na: b\n---\n# One\n\nTwo\n---\n```\n# code\n```\n<!--\n-->\n## [x](y) &amp;\n"
    f"# a<sup>1</sup> ![b]({_IMAGE})\n",
    "json": '{"a": [1, 2.5e3, true, null, "x\\n\\ud83d"], "b/": {"children": [{"id": "é"}]}}\n'
    '[1, // a "\n{"b": [2,], /* ] */},]' + _JOURNAL,
    "jsonl": '{"m": "a\\"b\\u00e9", "n": [1, {}]}\n\nstray line\n"text"\n' + _JOURNAL,
    "csv": 'Title\n\nname;note\r\nAda;"two\nlines ""quoted"""\nBo;1,5\n',
    "html": "<title>T</title><h1>A &amp; b</h1><p x='>'>é<img alt=i><!-- c --><script>1</script>"
    f"1<sup>st</sup> H<sub>2</sub>O {_IMAGE}",
    "figma": json.dumps(_DESIGN),
    "xml": '<?xml?>\n<!DOCTYPE rss [<!ENTITY a "é&b;"><!ENTITY b "x">]>\n<rss v="&a;">'
    "<!-- c --><item><title>A &amp; <b>b</b>&nbsp;<note>n</note></title>\n<e u='1'/>"
    f"<description><![CDATA[<p>d\n</p>]]>&lt;br></description><i>{_IMAGE}\n</i></item></rss>\n",
    "subtitles": "WEBVTT\n\nNOTE a\n\n1\n00:01.000 --> 00:02.000 line:1\n<v Ada>é <i>b</i>.\r\n"
    "c &amp;\n\n2\n00:00:02,000 --> 00:00:13,000\nc &amp;\n{\\an8}超时\n",
    "python": "import os\nA = 1\n# é\n@cache\nclass B:\n    '''d'''\n\n    async def e(self):\r\n"
    f"        def f(): return f'{{A}} {_IMAGE}'\n",
    "javascript": "/** é */\nexport const a = memo(() => <b c={`${d}`}>e</b>);\n"
    "F.prototype.g = function g() {\n  return { h() {}, i: /j/ };\n};\nclass K { l = () => 1 }\n",
    "typescript": "namespace A {\n  export function b(c: 1): 2;\n  export function b(c) {}\n}\n"
    "// é\n@d()\nclass E<F> {\n  g(): void {}\n}\ninterface H { i(): J }\ntype K = 1;\n",
    "tsx": "export default function A<B,>({ c }: D) {\n  const e = useCallback(() => {\n"
    "  }, []);\n  return <F g='é'>{c}</F>;\n}\n",
    "go": "package a\n\ntype (\n\t// é\n\tB struct{}\n\tC interface{ D() }\n)\n\n"
    "func (b *B[T]) E() {\n\tf := func() { _ = `g` }\n}\nconst H, I = 1, 2\n",
    "rust": "/// é\n#[derive(A)]\npub struct B<'c>;\nimpl<T> D for &E<T> {\n    fn f() {}\n}\n"
    'cfg_net! {\n    fn g() { r#"h"# }\n}\nmacro_rules! i { () => {} }\n',
    "java": "/** é */\n@A(1)\nclass B<C> {\n  static int D = 1;\n  B() {}\n"
    "  interface E { void f(); }\n  enum G { H }\n}\n",
    "c": "#define A(b) \\\n b\n#if C\nint d(int e) {\n#else\nint d() {\n#endif\n}\n"
    '/* é */\ntypedef struct f { int g; } h;\nMY_API char *(*i)(void) = "j";\n',
    "cpp": "namespace a {\ntemplate <class B>\nclass MY_API C : D {\n public:\n  ~C() {}\n"
    '  virtual int e() = 0;\n};\n// é\nC<B>::operator int() const { R"(f)"; }\n}\n',
}
INSERTS = [
    *(bytes([byte]) for byte in b"\"'\\[]{}<>,;:&#\r\n\t \0\x1b\xff\xe4-9"),
    *(
        b"\\ud83d",
        b"\\u0000",
        b"\xef\xbb\xbf",
        b"\xff\xfe",
        b"<!--",
        b"<![",
        b"&#",
        b"```",
        b"e999",
        b"/*",
        b"//",
        b"<a>",
        b"<b>x</b> ",
        b"]]>",
        b"&a;",
        b"-->",
        b";base64,",
        b"(",
        b")",
        b"\n#if 0\n",
    ),
]
VALUES = [b"null", b"true", b"[]", b"[1]", b'{"a":1}', b'"\\ud83d"', b"NaN", b"1e999", b'""']


def damaged(sample: bytes, dice: random.Random) -> bytes:
    data = bytearray(sample)
    for _ in range(dice.randint(1, 4)):
        start = dice.randint(0, len(data))
        end = start + dice.choice([0, 1, 5, 60])
        times = dice.choice([1, 1, 1, 30, 3000])
        match dice.randrange(4):
            case 0:
                data[start:end] = dice.choice(INSERTS) * times
            case 1:
                data[start:end] *= times
            case 2:
                del data[start:end]
            case 3:  # a value of another type, in JSON that may well stay valid
                colon = data.find(b": ", start)
                data[colon + 2 : colon + 2] = dice.choice(VALUES) + b', "x%d": ' % start
        del data[MAX_FILE_BYTES:]
    return bytes(data)


def outcome(data: bytes, spec: FileSpec, limit: int, step: int) -> tuple[list[Passage], str]:
    reader = FileReader(spec, max_string_bytes=limit, max_depth=200)
    passages: list[Passage] = []
    try:
        for start in range(0, len(data), step):
            passages.extend(reader.feed(data[start : start + step]))
        passages.extend(reader.close())
    except CtxstreamError as error:
        error.message.encode()
        return passages, error.code
    return passages, "read"


def check_code(passages: list[Passage], window: Window) -> None:
    """An exception in the process that splits code would only show as passages without titles."""
    if len(window.source) < _MAX_PARSED_HERE_BYTES:
        split(window)
    for passage in passages:
        assert passage.line and passage.end_line == passage.line + passage.content.count("\n")


def check_parser(dice: random.Random) -> str:
    format = dice.choice(list(SAMPLES))
    encoding = dice.choice(["utf-8"] * 6 + ["utf-16le", "gb18030", "iso-2022-jp"])
    spec = FileSpec(format, encoding, dice.choice(["strict", "replace"]))
    data = damaged(SAMPLES[format].encode(encoding, "replace"), dice)
    limit = dice.choice([300, 1 << 24])
    passages, result = outcome(data, spec, limit, 65536)
    step = dice.randint(1, 9) + len(data) // dice.choice([3, 300])
    assert outcome(data, spec, limit, step) == (passages, result), "the cutting matters"
    for passage in passages:
        orjson.dumps(asdict(passage))  # refuses lone surrogates
        assert len(passage.content.encode()) <= MAX_PASSAGE_BYTES, "the content is too long"
        assert len(passage.title) <= MAX_TITLE_CHARS, "the title is too long"
    if FORMATS[format].is_code:
        check_code(passages, Window(format, 1, True, data))
    return result


def check_inflater(dice: random.Random) -> None:
    text = SAMPLES["figma"].encode()
    coding, data = dice.choice(
        [("gzip", gzip.compress(text, mtime=0)), ("zstd", zstd.compress(text))]
    )
    inflater = Inflater(coding)
    try:
        for _ in inflater.feed(damaged(data, dice)):
            pass
        inflater.close()
    except CtxstreamError:
        pass


@click.command(help=__doc__)
@click.option("--seed", default=0, help="The first run's seed; each run has the next.")
@click.option("--runs", default=5000)
def main(seed: int, runs: int) -> None:
    results: Counter[str] = Counter()
    for run in range(seed, seed + runs):
        dice = random.Random(run)
        try:
            results[check_parser(dice)] += 1
            check_inflater(dice)
        except Exception as error:
            error.add_note(f"Repeat it with --seed {run} --runs 1")
            raise
    click.echo(", ".join(f"{count} {result}" for result, count in results.most_common()))


if __name__ == "__main__":
    main()
