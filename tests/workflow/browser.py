"""Open a report in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright


@contextmanager
def opened(report):
    """The page. Any console message, uncaught error or further request is a failure."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Debian's chromium")
    noticed = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, timeout=600_000)
        page = browser.new_page(offline=True)
        page.set_default_timeout(600_000)
        page.on("console", lambda message: noticed.append(message.text))
        page.on("pageerror", lambda error: noticed.append(str(error)))
        page.on("request", lambda request: noticed.append(request.url))
        page.goto(report.as_uri())
        yield page
        browser.close()
    assert noticed == [report.as_uri()]


def column(table, name):
    """The cells on the table's current page."""
    place = table.locator("th").all_text_contents().index(name) + 1
    return table.locator(f"td:nth-child({place})").all_text_contents()
