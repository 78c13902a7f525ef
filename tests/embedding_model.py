import os

import pytest

needs_model = pytest.mark.skipif(
    os.environ.get("CTXSTREAM_TEST_MODEL") != "1",
    reason="downloads a 90 MB model; set CTXSTREAM_TEST_MODEL=1",
)
