import os
import shutil
from itertools import count

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving.server.browser.scripted_models import EMOJI, TICKETS, save_scripted_model
from tests.serving.server.harness import Server, eventually

SCREENS = {
    "phone": {"viewport": {"width": 320, "height": 568}, "is_mobile": True, "has_touch": True},
    "desktop": {"viewport": {"width": 1280, "height": 720}},
}
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")

expect.set_options(timeout=20_000)


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if path is None:
        pytest.fail(f"None of {', '.join(_BROWSERS)} is on PATH. Install one.")
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        yield playwright.chromium.launch(executable_path=path, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture(scope="session")
def exports(tmp_path_factory, tiny_export):
    folder = tmp_path_factory.mktemp("exports")
    return {
        "emoji": save_scripted_model(folder / "emoji", EMOJI),
        "tickets": save_scripted_model(folder / "tickets", TICKETS, head="lstm"),
        "no card": tiny_export / "1",
    }


@pytest.fixture(scope="session")
def base_path(tmp_path_factory):
    return tmp_path_factory.mktemp("helpdesk", numbered=False)


@pytest.fixture(scope="session")
def server(base_path, tmp_path_factory):
    with Server(base_path, tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def serve(server, base_path, exports):
    """Puts one of `exports` in service, unless it is, and gives its version."""
    numbers, kinds = count(1), {}

    def serve(kind):
        if kinds.get(server.metric("emojify_model_version")) != kind:
            kinds[version := next(numbers)] = kind
            shutil.copytree(exports[kind], base_path / "draft").rename(base_path / str(version))
            eventually(lambda: server.metric("emojify_model_version") == version)
        return max(kinds)

    return serve


@pytest.fixture(params=SCREENS)
def screen(request):
    return SCREENS[request.param]


@pytest.fixture
def visit(browser, server, serve):
    """Opens the page with one of `exports` in service. It must raise no error and ask no other host."""
    pages, errors, strays = [], [], []

    def visit(kind, screen=SCREENS["desktop"], url=server.url):
        if kind:
            serve(kind)
        pages.append(page := browser.new_page(**screen))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda sent: sent.url.startswith(url + "/") or strays.append(sent.url))
        page.goto(url)
        expect(page.get_by_role("textbox")).to_be_focused()
        if kind:
            expect(page.locator("#version")).to_contain_text("version")
        return page

    yield visit
    for page in pages:
        page.close()
    assert not errors
    assert not strays
