"""What Figma requires of a plugin's files. tsc checks its calls, and the sandbox's globals."""

import re

import pytest

from tests.figma_plugin.plugin import BUILD, MANIFEST


def test_the_manifest_lets_only_a_plugin_in_development_reach_a_local_server():
    assert MANIFEST["documentAccess"] == "dynamic-page"
    assert MANIFEST["id"]  # clientStorage needs one
    assert MANIFEST["networkAccess"]["allowedDomains"] == ["none"]
    for domain in MANIFEST["networkAccess"]["devAllowedDomains"]:
        assert re.fullmatch(r"(http|ws)://localhost:\d+", domain)


def test_the_main_script_has_nothing_that_the_sandbox_rejects_even_in_a_comment(built):
    assert not re.search(r"\bimport\s*(\(|/[/*])|<!--|-->", built["main"])


def test_the_page_needs_no_other_file(built):
    markup = re.sub(r"<script>.*?</script>", "", built["ui"], flags=re.S)
    assert not re.search(r"src=|href=|url\(|</script", markup)


def test_a_module_that_cannot_be_inlined_is_named(tmp_path):
    (tmp_path / "main.js").write_text("export default 1;\n")
    with pytest.raises(SystemExit, match=r"main\.js: cannot inline `export default 1;`"):
        BUILD["bundle"](tmp_path / "main.js")
