"""Logs for the browser tests."""

from datetime import datetime, timedelta

START = datetime.fromisoformat("2024-03-01T10:00:00")


def line(second, text):
    return f"{(START + timedelta(seconds=second)).isoformat()}Z {text}\n"


def requests(numbers):
    """A line a second. Request n is on line n of a log that starts at 1."""
    return "".join(line(n, f"INFO served request {n}") for n in numbers)


def places(numbers):
    return [f":{n}" for n in numbers]
