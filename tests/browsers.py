"""Headless Chromium, as the system has it."""

import os
import shutil
from contextlib import contextmanager

CHROMIUM = os.environ.get("PLAYFIELD_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
HOW_TO_GET_CHROMIUM = (
    "The browser tests (pytest -m slow) need Chromium. On Debian: sudo apt-get install chromium. "
    "Elsewhere, set PLAYFIELD_CHROMIUM to the program of Chromium or Chrome."
)


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        yield browser
        browser.close()
