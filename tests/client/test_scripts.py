"""`BlockingClient` in a process of its own: the exit, Ctrl-C, forks and the manual's listings."""

import os
import re
import signal
import sys
from pathlib import Path

import pytest

from tests.client.scripts import output_of, start_script

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


def test_manuals_whole_programs_run(server, tmp_path):
    manual = (Path(__file__).parents[2] / "docs/python.md").read_text()
    listings = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    programs = [listing for listing in listings if "import ctxstream" in listing]
    (tmp_path / "app.log").write_text("disk full\n")
    outputs = [output_of(start_script(server, program, cwd=tmp_path)) for program in programs]
    assert outputs == [["app.log {'line': 1, 'end_line': 1} disk full"]] * 2


def test_exit_is_quiet_whatever_is_left_open(server):
    code = """
        import atexit, threading
        atexit.register(lambda: print(client.search("disk")["matches"]))
        import ctxstream

        class Owner:
            def __del__(self):
                self.client.close()

        def stuck():
            yield "begun"
            threading.Event().wait()

        client, unused, owner = ctxstream.BlockingClient(), ctxstream.BlockingClient(), Owner()
        owner.client = ctxstream.BlockingClient()
        owner.client.upload(["disk full"])
        events, acked = client.watch("disk"), threading.Event()
        next(events)
        upload = lambda: client.upload(stuck(), on_event=lambda _: acked.set())
        threading.Thread(target=upload, daemon=True).start()
        acked.wait()
    """
    assert output_of(start_script(server, code)) == ["1"]


@pytest.mark.skipif((3, 12) <= sys.version_info < (3, 12, 3), reason="it starts no thread by then")
def test_thread_may_outlive_the_main_one(server):
    code = f"""
        import threading, ctxstream
        client = ctxstream.BlockingClient("http://localhost:{server.port}")
        client.upload(["disk full"])
        client = ctxstream.BlockingClient("http://localhost:{server.port}")

        def late():
            threading.main_thread().join()
            print(client.search("disk")["matches"])

        threading.Thread(target=late).start()
    """
    assert output_of(start_script(server, code)) == ["1"]


@posix_only
@pytest.mark.parametrize(
    "call",
    [
        "[ready() for _ in client.watch('disk')]",
        "client.upload(stuck(), document='doc', on_event=ready)",
        "client.upload(open(reading, 'rb', buffering=0), document='doc', on_event=ready)",
    ],
)
def test_ctrl_c_cancels_the_call_and_leaves_the_client_usable(server, call):
    code = f"""
        import functools, os, signal, time, psutil, ctxstream
        signal.signal(signal.SIGINT, signal.default_int_handler)
        client = ctxstream.BlockingClient()
        once = functools.cache(lambda: os.write(1, b"ready\\n"))
        ready = lambda *_: once()
        reading, writing = os.pipe()
        os.write(writing, b"begun\\n" * 10_000)
        open = functools.partial(open, closefd=False)

        def stuck():
            yield "begun"
            time.sleep(1000)

        try:
            {call}
        except KeyboardInterrupt:
            print("interrupted")
        while psutil.Process().net_connections():
            time.sleep(0.01)
        print(client.upload(["disk full"], document="doc")["state"])
    """
    script = start_script(server, code)
    assert script.stdout.readline() == "ready\n"
    script.send_signal(signal.SIGINT)
    assert output_of(script) == ["interrupted", "complete"]


@posix_only
@pytest.mark.parametrize("ending", ["pass", "client.close()", "del client; gc.collect()"])
def test_forked_child_uses_the_client_and_leaves_the_parents_alone(server, ending):
    code = f"""
        import gc, os, warnings, ctxstream
        warnings.filterwarnings("ignore", ".*use of fork")  # given for any process with threads
        client = ctxstream.BlockingClient()
        client.upload(["disk full"])
        client.search("disk")
        if os.fork():
            assert os.wait()[1] == 0
            print(client.search("disk")["matches"])
        else:
            client.upload(["disk full"])
            {ending}
            ctxstream.BlockingClient().search("disk")
            gc.collect()
    """
    assert output_of(start_script(server, code)) == ["2"]
