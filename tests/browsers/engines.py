"""Which browsers the tests use, and how each is started so that it reaches only loopback."""

import os
import shutil
from importlib.util import find_spec

import pytest

ENGINES = ["chromium", "firefox", "webkit"]
CHROMIUMS = ["chromium-headless-shell", "chromium", "chromium-browser"]  # the quickest first


def chosen_engines():
    names = os.environ.get("CTXSTREAM_TEST_ENGINES", "").replace(",", " ").split()
    if unknown := [name for name in names if name not in ENGINES]:
        raise pytest.UsageError(
            f"CTXSTREAM_TEST_ENGINES has {unknown[0]!r}. Choose from {', '.join(ENGINES)}."
        )
    return [engine for engine in ENGINES if engine in names or not names]


def give_up(reason):
    """With CTXSTREAM_TEST_BROWSER=1, as in CI, what is missing fails the test."""
    (pytest.fail if os.environ.get("CTXSTREAM_TEST_BROWSER") == "1" else pytest.skip)(reason)


def find_program(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or give_up(f"no {' or '.join(names)} on PATH")


def need_library(name):
    if not find_spec(name):
        give_up(f"no {name}; `make dev` installs it")


def chromium_options():
    return {
        "executablePath": find_program(*CHROMIUMS),
        "args": [
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-gpu",
            "--disable-quic",
            "--disable-sync",
            "--no-first-run",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ],
    }


def firefox_options(closed_port):
    """A stock Firefox, which Playwright drives over WebDriver BiDi."""
    no_services = {
        "app.normandy.enabled": False,
        "app.update.disabledForTesting": True,
        "browser.region.network.url": "",
        "browser.safebrowsing.provider.mozilla.updateURL": "",
        "datareporting.policy.dataSubmissionEnabled": False,
        "dom.push.connection.enabled": False,
        "extensions.blocklist.enabled": False,
        "extensions.systemAddon.update.enabled": False,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        "toolkit.telemetry.server": "",
        "toolkit.telemetry.unified": False,
    }
    # No name resolves, and any address but loopback goes to a proxy that refuses.
    no_way_out = {
        "network.dns.disabled": True,
        "network.trr.mode": 5,
        "network.proxy.type": 1,
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": closed_port,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": closed_port,
        "network.proxy.allow_bypass": False,
        "network.proxy.failover_direct": False,
    }
    clipboard = {"dom.events.testing.asyncClipboard": True}  # Firefox has no permission for it
    return {
        "channel": "moz-firefox",
        "executablePath": find_program("firefox-esr", "firefox"),
        "firefoxUserPrefs": no_services | no_way_out | clipboard,
    }
