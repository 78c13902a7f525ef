"""WebKitGTK's MiniBrowser on a virtual screen, through Selenium. Playwright cannot drive it."""

import os
import subprocess
from contextlib import contextmanager, suppress

from tests.api_calls import PATIENCE_S
from tests.browsers.engines import find_program, need_library

RECORD_FAILURES = """
  window.failures = [];
  addEventListener("error", (event) => failures.push(event.message));
  addEventListener("unhandledrejection", (event) => failures.push(String(event.reason)));
"""


@contextmanager
def virtual_screen():
    """Yields its DISPLAY."""
    command = [find_program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as xvfb:
        try:
            number = xvfb.stdout.readline().strip()
            assert number, "Xvfb did not start; the captured stderr says why"
            yield f":{number}"
        finally:
            xvfb.terminate()


@contextmanager
def webkit_driver(folder, closed_port):
    need_library("selenium")
    from selenium.webdriver import Proxy, WebKitGTK, WebKitGTKOptions, WebKitGTKService

    program = find_program("WebKitWebDriver")
    options = WebKitGTKOptions()
    # Any host but loopback goes to a proxy that refuses.
    nowhere = f"127.0.0.1:{closed_port}"
    options.proxy = Proxy({"httpProxy": nowhere, "sslProxy": nowhere, "noProxy": ["127.0.0.1"]})
    with virtual_screen() as display:
        environment = os.environ | {"DISPLAY": display, "GDK_BACKEND": "x11"}
        environment |= {f"XDG_{kind}_HOME": str(folder) for kind in ("CACHE", "CONFIG", "DATA")}
        service = WebKitGTKService(program, env=environment, log_output=str(folder / "driver.log"))
        with WebKitGTK(options, service) as driver:
            driver.set_script_timeout(PATIENCE_S)
            yield driver


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def open(self, url):
        self.driver.get(url)  # may return before the page's modules have run
        self.driver.execute_script(RECORD_FAILURES)
        self._until(lambda _: self.run("() => document.readyState") == "complete")

    def failures(self):
        """Uncaught exceptions since `open`. The driver has no log of earlier ones."""
        return self.driver.execute_script("return window.failures ?? []")

    def run(self, function, *arguments):
        return self.driver.execute_script(f"return ({function})(...arguments)", *arguments)

    def find(self, selector):
        return self._until(lambda driver: driver.find_element("css selector", selector), selector)

    def texts(self, selector):
        """Read in one step, since the page may replace an element at any time."""
        function = """(selector) => [...document.querySelectorAll(selector)]
          .filter((node) => node.checkVisibility()).map((node) => node.textContent.trim())"""
        return self.run(function, selector)

    def expect(self, selector, texts):
        from selenium.common import TimeoutException

        with suppress(TimeoutException):
            self._until(lambda _: self.texts(selector) == texts)
            return
        found = self.texts(selector)
        assert found == texts, f"{selector} shows {found}, not {texts}"

    def _until(self, probe, message=""):
        from selenium.webdriver.support.wait import WebDriverWait

        return WebDriverWait(self.driver, PATIENCE_S, poll_frequency=0.05).until(probe, message)
