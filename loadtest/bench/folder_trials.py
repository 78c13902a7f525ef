"""The times of loadtest/folders.py, as the benchmark's figures."""

from loadtest import folders
from loadtest.bench import figures as f
from loadtest.bench.figures import Figures


def project() -> Figures:
    found = folders.measure(folders.sources(None, ".py"))
    return {
        f.FOLDER_AS_TEXT: found.as_text,
        f.FOLDER_AS_CODE: found.as_code,
        f.FIRST_PUSH: found.first,
        f.FIRST_PUSH_AS_TEXT: found.first_as_text,
        f.SECOND_PUSH: found.second,
        f.WORST_SAVE: found.worst_save,
    }
