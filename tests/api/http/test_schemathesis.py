import subprocess
import sys

import pytest

from tests.api_calls import Api

pytest.importorskip("schemathesis")


@pytest.mark.timeout(600)
async def test_generated_requests_cause_no_server_error(spawn, http, tmp_path):
    # A model that is not there keeps `rerank=true` from downloading one.
    server = spawn(rerank={"model": tmp_path})
    await Api(server.url, http).fill([{"content": "a walrus", "node_id": "0", "n": 1}], "0", "0")
    options = """--checks not_a_server_error,response_schema_conformance --max-examples 25
        --seed 1
        --generation-database none --exclude-path-regex /watch$ --phases coverage,fuzzing"""

    run = subprocess.run(
        [
            sys.executable,
            "-m",
            "schemathesis.cli",
            "run",
            f"{server.url}/openapi.json",
            *options.split(),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )

    assert run.returncode == 0, run.stdout[-6000:]
    assert '"exception"' not in server.log.read_text()
