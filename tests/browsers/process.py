"""A browser that outlives a test, and so its event loop. Each test connects to it anew."""

import json
import os
import subprocess
from pathlib import Path

LAUNCH = Path(__file__).with_name("launch.mjs")


class BrowserProcess:
    def __init__(self, engine, options):
        import playwright

        driver = Path(playwright.__file__).with_name("driver")
        self._process = subprocess.Popen(
            [driver / "node", LAUNCH, driver / "package", engine, json.dumps(options)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            # Without this, a release of Firefox ignores `services.settings.server`.
            env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"},
        )
        self.endpoint = self._process.stdout.readline().strip()
        assert self.endpoint, f"{engine} did not start; the captured stderr says why"

    def is_running(self):
        return self._process.poll() is None

    def stop(self):
        self._process.communicate(timeout=30)
