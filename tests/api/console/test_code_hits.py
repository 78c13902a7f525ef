"""Hits in source code."""


async def test_a_definition_has_its_trail_name_and_indentation(api, console, expect):
    await api.store("class Session:\n    def send(self):\n        pass\n", "a.py")
    await console.open(api.url, q="send")
    await expect(console.hits.locator(".title")).to_have_text(["Session › send"])
    await expect(console.hits.locator(".title mark")).to_have_text(["send"])
    await expect(console.hits.locator(".place")).to_have_text(["lines 2–3"])
    shown = await console.hits.locator(".snippet.code").text_content()
    assert shown == "    def send(self):\n        pass"
