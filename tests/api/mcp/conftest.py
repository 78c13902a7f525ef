import asyncio
import time

import pytest

from tests.agent_calls import over_stdio


class Project:
    """A repository that is an agent's one root."""

    def __init__(self, folder, url):
        self.folder, self.url = folder, url
        self.write({".git/HEAD": "ref: refs/heads/main\n"})

    def __truediv__(self, name):
        return self.folder / name

    def write(self, files):
        for name, data in files.items():
            (self / name).parent.mkdir(parents=True, exist_ok=True)
            (self / name).write_bytes(data.encode() if isinstance(data, str) else data)

    async def let_its_clock_tick(self):
        """A file's times lag behind the system's clock."""
        now_ns, probe = time.time_ns(), self / ".git/HEAD"
        while probe.stat().st_ctime_ns <= now_ns:
            await asyncio.sleep(0.01)
            probe.touch()

    def agent(self, **environment):
        return over_stdio(self.folder, "--url", self.url, **environment)


@pytest.fixture
def project(api, tmp_path):
    return Project(tmp_path / "project", api.url)
