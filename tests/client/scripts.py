"""Scripts in a process of their own, and what a client leaves open in this one."""

import subprocess
import sys
import textwrap
import time

import psutil

from tests.process import clean_environment


def start_script(server, code, **options):
    """In development mode, which prints a warning for anything that is left open."""
    return subprocess.Popen(
        [sys.executable, "-X", "dev", "-c", textwrap.dedent(code)],
        env=clean_environment(CTXSTREAM_URL=server.url),
        text=True,
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
        **options,
    )


def output_of(script):
    """The lines of a script that has to end well, and with nothing to complain of."""
    try:
        out, err = script.communicate(timeout=90)
    finally:
        script.kill()
    # asyncio's debug mode reports slow callbacks, and Python 3.12 a fork with threads.
    noise = [line for line in err.splitlines() if not line.startswith("Executing <")]
    assert (script.returncode, [line for line in noise if "use of fork()" not in line]) == (0, [])
    return out.splitlines()


def connections_to(server):
    return [
        each
        for each in psutil.Process().net_connections()
        if each.status == psutil.CONN_ESTABLISHED and each.raddr.port == server.port
    ]


def wait_until(condition):
    while not condition():
        time.sleep(0.01)
