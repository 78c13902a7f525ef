"""Real data and hard cases, from a `shared` folder beside the checkout when there is one."""

from pathlib import Path

import orjson
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="no ../shared folder")


def shared_cases(name):
    path = SHARED / "cases" / name
    cases = orjson.loads(path.read_bytes()) if path.exists() else []
    return [pytest.param(case, id=case["name"]) for case in cases]
