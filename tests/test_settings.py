import re
import tomllib
from pathlib import Path

import pytest

from ctxstream.errors import CannotStart
from ctxstream.settings import Settings, load_settings

EXAMPLE = Path(__file__).parents[1] / "config/ctxstream.toml"


def test_flags_beat_the_environment_which_beats_the_file(tmp_path):
    file = tmp_path / "a.toml"
    file.write_text(
        "\ufeff[server]\nport = 1\nhost = '::1'\n[stream]\nidle_timeout_s = 1\n", "utf-8"
    )
    environ = {"CTXSTREAM_SERVER__PORT": "2", "CTXSTREAM_STREAM__IDLE_TIMEOUT_S": "2.5"}

    settings = load_settings(file, {"server": {"port": 3, "host": None}}, environ)

    assert (settings.server.port, settings.stream.idle_timeout_s) == (3, 2.5)
    assert settings.server.host == "::1"


@pytest.mark.parametrize(
    ("text", "environ", "named"),
    [
        ("[stream]\nidle_timeout = 1", {}, "unknown setting stream.idle_timeout"),
        ("[streem]\nidle_timeout_s = 1", {}, "unknown setting streem.idle_timeout_s"),
        ("", {"CTXSTREAM_SERVER__PROT": "1"}, "unknown setting server.prot"),
        ("[stream]\nidle_timeout_s = -1", {}, "stream.idle_timeout_s"),
        ("[[auth.tokens]]\nname = 'a'\nsha256 = 'secret'", {}, "auth.tokens.0.sha256"),
        ("[stream", {}, "a.toml"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, environ, named):
    (tmp_path / "a.toml").write_text(text)

    with pytest.raises(CannotStart, match=named):
        load_settings(tmp_path / "a.toml", None, environ)


def test_a_cluster_gets_larger_commits_unless_their_size_is_set():
    store = {"db": "opensearch://localhost:9200/search"}

    stream = load_settings(None, {"store": store, "stream": {"batch_bytes": 5}}, {}).stream

    assert (stream.max_pending_bytes, stream.batch_bytes) == (16 * 2**20, 5)


def test_the_example_file_shows_every_setting_with_its_default():
    shown = tomllib.loads(re.sub(r"(?m)^#(?=\S)", "", EXAMPLE.read_text()))
    defaults = Settings().model_dump()

    assert {s: set(keys) for s, keys in shown.items()} == {s: set(k) for s, k in defaults.items()}
    del shown["auth"], shown["store"]["db"]
    assert Settings.model_validate(shown) == Settings() == load_settings(EXAMPLE, None, {})
