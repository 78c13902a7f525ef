"""How a hit in source code is printed."""

SOURCE = """\
package sync

// Do calls f once, as in once.Do(f).
func (o *Once) Do(f func()) {
\tf()
}
"""


async def test_a_hit_names_the_line_of_the_definition_and_its_trail(cli, api):
    await api.store(SOURCE, "once.go", "default")
    heading, *rows = (await cli("search", "Do", "--related", "near")).ok.splitlines()
    assert heading.startswith("once.go:4  Once > Do  (")
    assert rows[1:4] == ["  4: func (o *Once) Do(f func()) {", "  5- \tf()", "  6- }"]
    assert rows[-1] == "    package sync"
