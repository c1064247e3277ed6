"""The page's server as a client sees it, and as real browsers do."""

import os
import re
import shutil
import threading
from contextlib import ExitStack

import pytest
from page_browser import PATIENCE
from page_client import running_page
from playwright.sync_api import Error, expect, sync_playwright

from organizer.library.labels import label_paths
from organizer.library.tracks import track_id_at
from organizer.web.server import Server

PROGRAMS = {"chromium": ["chromium", "chromium-browser", "google-chrome"], "firefox": ["firefox-esr", "firefox"]}


@pytest.fixture
def client(scanned):
    with running_page(scanned) as client:
        yield client


@pytest.fixture
def id_of(library, music):
    return lambda name: track_id_at(library, music / name)


@pytest.fixture
def labelled(scanned, music):
    """The first two tracks of each style. Ambient has the key 1, Folk 2 and Techno 3."""
    for style in "Ambient", "Folk", "Techno":
        label_paths(scanned, style, [music / f"{style.lower()}-{n}.mp3" for n in range(2)])
    return scanned


@pytest.fixture(scope="package", params=list(PROGRAMS))
def browser(request):
    """The system's own browser, or else the one that Playwright has installed."""
    expect.set_options(timeout=PATIENCE)
    name = request.param
    options = {"executable_path": next(filter(None, map(shutil.which, PROGRAMS[name])), None)}
    if name == "firefox":
        # Unless it is muted, Firefox plays nothing on a machine without a sound card.
        options |= {"firefox_user_prefs": {"media.autoplay.default": 0, "media.default_volume": "0.0"}}
        # This channel drives a stock Firefox, through WebDriver BiDi.
        options |= {"channel": "moz-firefox"} if options["executable_path"] else {}
    with sync_playwright() as driver:
        try:
            browser = getattr(driver, name).launch(**options)
            browser.new_context().close()
        except Error as error:
            if os.environ.get("ORGANIZER_NEEDS_BROWSER"):
                raise
            pytest.skip(f"The page was not tested in {name}: {error.message.splitlines()[0]}")
        yield browser
        browser.close()


@pytest.fixture
def serve(browser, library):
    """serve(view, folder, **context) starts the server and opens that view. Any error in the page fails the test.

    The page has its `server`, and `another_tab(view)`.
    """
    errors = []

    def start(view="start", folder=None, **options):
        library.settings.scan.workers = 1
        server = Server(library, folder, port=0)
        thread = threading.Thread(target=server.listen, daemon=True)
        thread.start()
        stack.callback(thread.join, PATIENCE / 1000)
        stack.callback(setattr, server, "should_exit", True)
        context = stack.enter_context(browser.new_context(**options))
        context.set_default_timeout(PATIENCE)

        def open_tab(view):
            page = context.new_page()
            # A plain Error is a refusal that the page has shown. Firefox reports those too.
            page.on("pageerror", lambda error: error.name == "Error" or errors.append(error))
            page.on("request", lambda sent: re.match("(blob:)?http://127.0.0.1:", sent.url) or errors.append(sent))
            page.goto(f"{server.address}#{view}")
            expect(page.locator(f"#{view}")).to_be_visible()
            page.server, page.another_tab = server, open_tab
            return page

        return open_tab(view)

    with ExitStack() as stack:
        yield start
    assert not errors, [str(error) for error in errors]
