from click.testing import CliRunner

from loadtest.definitions import Label, is_right, main


def test_a_hit_must_be_in_the_file_and_cover_the_line():
    hit = {"document": "a.py", "location": {"line": 3, "end_line": 5}}
    assert [is_right(hit, Label("f", "a.py", line)) for line in (2, 3, 5, 6)] == [0, 1, 1, 0]
    assert not is_right(hit, Label("f", "b.py", 3))


def test_only_names_that_are_defined_once_are_measured(tmp_path):
    (tmp_path / "a.py").write_text("def twice(): pass\n\nclass Once:\n    def twice(s): pass\n")
    (tmp_path / "b.py").write_text("def used(): pass\n" + "used()\n" * 30)
    result = CliRunner().invoke(main, [str(tmp_path)])
    assert ": 2 names, first 100.0%, top 3 100.0%; much used: 1 names" in result.output
