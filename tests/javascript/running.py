"""Running the body of an async JavaScript function, in Node or in a page.

Each keyword becomes a constant of the script. A Python function becomes an async one, so that the
script decides when the server is killed or the network breaks. They run one at a time. What the
script returns comes back as JSON.
"""

import asyncio
import inspect
import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
CLIENT = ROOT / "service/ctxstream/api/javascript/static/client.js"
HELPERS = Path(__file__).with_name("helpers.js")

_IN_NODE = """
import { createInterface } from "node:readline";
const answers = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const tell = (message) => console.log(JSON.stringify(message));
async function callPython(...call) {
  tell({ call });
  return JSON.parse((await answers.next()).value);
}
tell({ result: (await (%s)(callPython)) ?? null });
process.stdin.destroy();
"""


def give_up(reason):
    """Skip a test that lacks Node or its tools. With CTXSTREAM_TEST_NODE=1, as in CI, fail it."""
    (pytest.fail if os.environ.get("CTXSTREAM_TEST_NODE") == "1" else pytest.skip)(reason)


def _function(body, module_url, values):
    constants = [
        f"const {name} = (...given) => callPython({name!r}, ...given);"
        if callable(value)
        else f"const {name} = {json.dumps(value)};"
        for name, value in values.items()
    ]
    return "\n".join(
        [
            "async (callPython) => {",
            f"const {{ Client, CtxstreamError }} = await import({json.dumps(module_url)});",
            HELPERS.read_text().replace("export ", ""),
            *constants,
            "const client = new Client({ url });",
            f"return await (async () => {{ {body} }})();",
            "}",
        ]
    )


async def _call(values, name, *arguments):
    result = values[name](*arguments)
    result = await result if inspect.isawaitable(result) else result
    return result if isinstance(result, dict | list | str | int) else None


async def run_in_node(body, **values):
    """Node must then exit by itself, with no warning."""
    script = _IN_NODE % _function(body, CLIENT.as_uri(), values)
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], asyncio.subprocess.PIPE)
    command = ["node", "--input-type=module", "--eval", script]
    process = await asyncio.create_subprocess_exec(*command, limit=2**26, **pipes)
    try:
        async for line in process.stdout:
            if "call" in (message := json.loads(line)):
                answer = await _call(values, *message["call"])
                process.stdin.write(json.dumps(answer).encode() + b"\n")
        errors = (await process.stderr.read()).decode()
        assert (await process.wait(), errors) == (0, ""), errors[-3000:]
        return message["result"]
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


async def run_in_page(page, body, frame=None, **values):
    """The script imports the client from the server at `url`. Run one script in a page."""

    async def call_python(*call):
        return await _call(values, *call)

    await page.expose_function("callPython", call_python)
    function = _function(body, values["url"] + "/client.js", values)
    return await (frame or page).evaluate(f"({function})(callPython)")
