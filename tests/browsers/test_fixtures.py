"""What the other browser tests rely on."""

import pytest

from tests.api_calls import eventually
from tests.browsers.engines import chosen_engines
from tests.browsers.gaps import watch_for_exceptions


async def test_uncaught_exceptions_count_and_handled_failures_do_not(page, site, closed_port):
    other = await page.context.new_page()
    exceptions = watch_for_exceptions(other)
    await other.goto(site.origin)
    script = """async (host) => {
      await fetch(`http://${host}`).catch(() => {});
      await new Promise((resolve) => (new WebSocket(`ws://${host}`).onclose = () => resolve()));
      const textContent = "Promise.reject(new Error('rejected')); throw new Error('thrown');";
      document.body.append(Object.assign(document.createElement("script"), { textContent }));
    }"""
    await other.evaluate(script, f"127.0.0.1:{closed_port}")

    async def has_both():
        return all(word in str(exceptions) for word in ("thrown", "rejected"))

    await eventually(has_both)
    assert len(exceptions) == 2


def test_engines_are_chosen_by_name(monkeypatch):
    monkeypatch.setenv("CTXSTREAM_TEST_ENGINES", "webkit, chromium")
    assert chosen_engines() == ["chromium", "webkit"]
    monkeypatch.setenv("CTXSTREAM_TEST_ENGINES", "safari")
    with pytest.raises(pytest.UsageError, match="'safari'"):
        chosen_engines()


async def test_a_click_reaches_a_button_that_moves_while_it_is_pressed(page, site, expect):
    await page.goto(site.origin)
    await page.evaluate("""() => {
      const button = document.body.appendChild(document.createElement("button"));
      button.textContent = "waiting";
      button.onmousedown = () => { button.style.marginTop = "200px"; };
      button.onclick = () => { button.textContent = "clicked"; };
    }""")
    await page.get_by_role("button").click(delay=100)
    await expect(page.get_by_role("button")).to_have_text("clicked")
