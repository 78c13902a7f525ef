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
    slow_callback = "Executing <"
    noise = [line for line in err.splitlines() if not line.startswith(slow_callback)]
    assert script.returncode == 0 and not noise, err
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
