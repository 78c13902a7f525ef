from tests.upgrades.surface import present, released


def test_nothing_that_was_released_is_gone():
    assert released() - present() == set()


def test_nothing_becomes_public_by_accident():
    """If it is meant, run `python -m tests.upgrades.surface`. It can then never be taken back."""
    assert present() - released() == set()
