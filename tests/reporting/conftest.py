import os
import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="package")
def browser():
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on the PATH")
    flags = ["--disable-background-networking", "--enable-unsafe-swiftshader"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def open_page(browser):
    """Opens a file offline, and fails the test on any script error or other request.

    Keywords are those of playwright's `new_context`, such as `color_scheme`.
    """
    contexts = []
    trouble = []

    def opened(path, **screen):
        screen = {"viewport": {"width": 1280, "height": 1000}} | screen
        contexts.append(browser.new_context(offline=True, **screen))
        page = contexts[-1].new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", trouble.append)
        page.on("dialog", trouble.append)
        own = (path.as_uri(), "blob:")
        page.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked.url))
        page.goto(path.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not trouble
