"""The page in a real Chromium. `make test-browser` runs this."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.serving.server.harness import LABELS

PHONE = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 720}}
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, _BROWSERS)), None)
    if path is None:
        pytest.fail(f"None of {', '.join(_BROWSERS)} is on PATH. Install one.")
    with sync_playwright() as playwright:
        # Chromium's sandbox does not start as root.
        yield playwright.chromium.launch(executable_path=path, chromium_sandbox=os.geteuid() != 0)


@pytest.fixture
def page(browser, server, request):
    with browser.new_context(**getattr(request, "param", DESKTOP)) as context:
        page = context.new_page()
        errors, addresses = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda sent: addresses.append(sent.url))
        page.goto(server.url)
        expect(page.get_by_label("Type a sentence")).to_be_focused()
        yield page
    assert not errors
    assert all(address.startswith(server.url + "/") for address in addresses)


@pytest.mark.parametrize("page", [PHONE, DESKTOP], ids=["phone", "desktop"], indirect=True)
def test_typing_shows_the_emoji_and_five_scores(page, tmp_path):
    page.keyboard.type("good morning")
    expect(page.get_by_role("status")).to_contain_text("good morning 😄")
    expect(page.locator("#emoji")).to_have_text("😄")
    expect(page.locator(".label")).to_have_text(LABELS[2:] + LABELS[:2])
    expect(page.locator(".share")).to_have_text(["60.0%", "20.0%", "10.0%", "6.0%", "4.0%"])
    page.screenshot(path=tmp_path / "page.png")

    page.keyboard.insert_text("g" * 300)
    expect(page.locator("#emojified")).to_contain_text("g" * 300)
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.press("Delete")
    expect(page.get_by_role("listitem")).to_have_count(0)


def test_markup_in_a_sentence_or_a_label_stays_text(page):
    sentence = "<img src=x onerror=alert(1)>"
    page.keyboard.insert_text(sentence)
    expect(page.locator("#emojified")).to_have_text(f"{sentence} <b>bold</b>")
    expect(page.locator("#answer img, #answer b")).to_have_count(0)


def test_a_slow_answer_to_older_text_is_dropped(page):
    page.route("**/*:predict", lambda route: None, times=1)  # The first request is never answered.
    with page.expect_request("**/*:predict") as older:
        page.keyboard.insert_text("old")
    with page.expect_event("requestfailed", lambda failed: failed is older.value):
        page.keyboard.insert_text(" and new")
    expect(page.locator("#emojified")).to_have_text("old and new ⚾")
    expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()


def test_a_failure_is_shown_and_enter_tries_again(page):
    page.route("**/*:predict", lambda route: route.fulfill(status=503, json={"error": "<i>Busy</i>"}))
    page.keyboard.insert_text("hi")
    expect(page.get_by_role("alert")).to_have_text("<i>Busy</i>")
    page.route("**/*:predict", lambda route: route.abort())
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    page.unroute_all()
    page.keyboard.press("Enter")
    expect(page.locator("#emojified")).to_have_text("hi 😄")
    expect(page.get_by_role("alert", include_hidden=True)).to_be_empty()
