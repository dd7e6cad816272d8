"""The page in a real Chromium. `make test-browser` runs this."""

import shutil
import signal

from playwright.sync_api import expect

from tests.serving.server.browser.scripted_models import EMOJI, TICKETS
from tests.serving.server.harness import LABELS, Server

PREDICT = "**/*:predict"


def suggestions(page):
    return page.get_by_role("group", name="Suggestions").locator("button .label")


def emoji_on(page):
    return [emoji for emoji in EMOJI if emoji in page.content()]


def assert_on_the_first_screen(page, *selectors):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.evaluate("scrollY") == 0
    for selector in selectors:
        expect(page.locator(selector).last).to_be_in_viewport(ratio=1)


def test_a_click_puts_a_suggestion_at_the_cursor_and_can_be_undone(visit, screen):
    page = visit("emoji", screen)
    box = page.get_by_label("Type a message")
    page.keyboard.type("pizza tonight")
    expect(suggestions(page)).to_have_text(EMOJI[:5])
    assert_on_the_first_screen(page, "button")
    for button in page.get_by_role("button").all():
        size = button.bounding_box()
        assert min(size["width"], size["height"]) >= 44

    def choose(emoji):
        button = page.get_by_role("button", name=emoji)
        button.tap() if screen.get("has_touch") else button.click()

    choose("🍕")
    choose("🇮🇹")
    expect(box).to_have_value("pizza tonight 🍕🇮🇹")
    box.evaluate("box => box.setSelectionRange(5, 5)")
    choose("😋")
    expect(box).to_have_value("pizza 😋 tonight 🍕🇮🇹")
    expect(box).to_be_focused()
    page.keyboard.press("ControlOrMeta+z")
    expect(box).to_have_value("pizza tonight 🍕🇮🇹")


def test_the_keyboard_alone_chooses_a_suggestion(visit, screen):
    page = visit("emoji", screen)
    page.keyboard.insert_text("pizza")
    expect(suggestions(page)).to_have_count(5)
    for key in ("Tab", "Enter", "Tab", "Tab", "Space"):
        page.keyboard.press(key)
    page.keyboard.type("!")
    expect(page.get_by_role("textbox")).to_have_value("pizza 🍕😋!")


def test_a_grave_message_shows_no_cheerful_emoji_anywhere(visit, screen):
    page = visit("emoji", screen)
    page.keyboard.type("pizza")
    expect(suggestions(page)).to_have_count(5)
    page.keyboard.type(" after the funeral")
    expect(page.get_by_role("status")).to_have_text("No emoji for this message.")
    assert emoji_on(page) == []
    page.keyboard.type(", pray for us")
    expect(suggestions(page)).to_have_text(["🙏"])
    assert emoji_on(page) == ["🙏"]
    page.keyboard.type(" in hospital")  # Here the cheerful ones score well too.
    expect(suggestions(page)).to_have_text(["🙏", "❤️"])
    assert emoji_on(page) == ["❤️", "🙏"]
    page.get_by_role("textbox").clear()
    expect(page.locator("#answer")).to_have_text("")


def test_text_that_the_model_does_not_know_gets_low_scores_and_a_note(visit):
    page = visit("emoji")
    page.keyboard.insert_text("我爱你")
    expect(page.locator(".share")).to_have_text(["16.7%"] * 5)
    expect(page.get_by_role("status")).to_contain_text("The scores are low")
    page.keyboard.insert_text(" pizza")
    expect(page.get_by_role("status")).to_have_text("")


def test_a_long_paste_says_what_was_read_and_leaves_the_answer_in_view(visit, screen):
    page = visit("emoji", screen)
    read = "pizza " + "é" * 990 + " the last part"
    with page.expect_request(PREDICT) as sent:
        page.keyboard.insert_text(read + "🎈 and so on" * 500)
    assert sent.value.post_data_json["instances"] == [read]
    expect(page.locator("#cut")).to_contain_text("first 2,000 bytes, up to “…éééééééééé the last part”")
    assert_on_the_first_screen(page, "button", "#cut")


def test_a_server_that_hangs_is_waited_for_then_named_then_asked_again(visit, server):
    page = visit("emoji")
    page.keyboard.insert_text("pizza")
    expect(suggestions(page)).to_have_count(5)
    server.process.send_signal(signal.SIGSTOP)
    try:
        page.keyboard.insert_text(" after the funeral")
        expect(page.get_by_role("status")).to_have_text("Waiting for the server…")
        assert emoji_on(page) == []
        expect(page.get_by_role("alert")).to_contain_text("The server is not answering")
    finally:
        server.process.send_signal(signal.SIGCONT)
    expect(page.get_by_role("status")).to_have_text("No emoji for this message.")
    expect(page.locator("#problem")).to_be_empty()


def test_a_slow_answer_to_older_text_is_dropped(visit):
    page = visit("emoji")
    page.route(PREDICT, lambda route: None, times=1)  # The first request is never answered.
    with page.expect_request(PREDICT) as older:
        page.keyboard.insert_text("pizza")
    with page.expect_event("requestfailed", lambda failed: failed is older.value):
        page.keyboard.insert_text(" and pray")
    expect(suggestions(page)).to_have_text(["🙏"])
    expect(page.locator("#problem")).to_be_empty()


def test_a_refusal_is_shown_as_text_and_a_busy_server_is_asked_again(visit):
    page = visit("emoji")
    page.route(PREDICT, lambda route: route.fulfill(status=400, json={"error": "<i>No</i>"}))
    page.keyboard.insert_text("piz")
    expect(page.get_by_role("alert")).to_have_text("<i>No</i>")
    page.route(PREDICT, lambda route: route.fulfill(status=503, body="<h1>A proxy's page</h1>"))
    page.keyboard.insert_text("za")
    expect(page.get_by_role("alert")).to_contain_text("The server is busy")
    page.unroute_all()
    expect(suggestions(page)).to_have_count(5)


def test_the_page_follows_a_new_version_and_names_it_and_its_labels(visit, serve):
    page = visit("emoji")
    expect(page.locator("header")).to_have_text(f"helpdesk version {serve('emoji')}, 6 emoji")
    version = serve("tickets")
    page.keyboard.insert_text("pizza")
    expect(page.locator("#verdict")).to_have_text(TICKETS[0])
    expect(page.locator("header")).to_have_text(f"helpdesk version {version}")
    expect(page).to_have_title("helpdesk · Emojify")
    expect(page.locator("#address")).to_have_text("POST /v1/models/helpdesk:predict")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("footer").get_by_role("listitem")).to_have_text(TICKETS)


def test_long_labels_and_their_scores_fit_the_first_screen_in_whole_words(visit, screen):
    page = visit("tickets", screen)
    page.keyboard.insert_text("pizza")
    expect(page.locator("#scores .label")).to_have_text(TICKETS[:5])
    expect(page.locator("#scores .share")).to_have_text(["40.0%", "20.0%", "15.0%", "10.0%", "8.0%"])
    expect(page.locator("#answer b, button")).to_have_count(0)
    assert_on_the_first_screen(page, "#verdict", "#scores li")
    # Nothing overflows even where a word may not be broken.
    page.locator("main").evaluate("main => main.style.overflowWrap = 'normal'")
    assert_on_the_first_screen(page, "#verdict", "#scores li")


def test_a_list_says_where_the_model_abstains_and_where_it_stopped_reading(visit, screen):
    page = visit("tickets", screen)
    page.keyboard.insert_text("funeral " + " ".join(f"word{number}" for number in range(2, 100)))
    expect(page.locator("#verdict")).to_have_text("No answer")
    expect(page.locator("#cut")).to_contain_text("first 64 words")
    expect(page.locator("#cut")).to_contain_text("word63 word64”")
    assert_on_the_first_screen(page, "#cut", "#scores li:first-child")


def test_a_model_with_no_card_and_no_labels_signature_gets_a_list(visit):
    page = visit("no card")
    page.keyboard.insert_text("<img src=x onerror=alert(1)>")
    expect(page.locator("#verdict")).to_have_text("<b>bold</b>")
    expect(page.locator("#scores .label")).to_have_text(LABELS[3:] + LABELS[:3])
    expect(page.locator("main img, main b")).to_have_count(0)


def test_the_page_waits_for_a_first_version_and_for_a_server_that_has_gone(visit, exports, tmp_path):
    base_path = tmp_path / "models"
    base_path.mkdir()
    with Server(base_path, tmp_path) as first:
        page = visit(None, url=first.url)
        expect(page.get_by_role("alert")).to_have_text(
            "The server has no model yet. This page will keep trying."
        )
        page.keyboard.insert_text("pizza")
        shutil.copytree(exports["emoji"], base_path / "draft").rename(base_path / "1")
        expect(suggestions(page)).to_have_count(5)
    page.keyboard.insert_text(" and pray")
    expect(page.get_by_role("alert")).to_contain_text("The server cannot be reached")
    assert emoji_on(page) == []
    with Server(base_path, tmp_path, port=first.port):
        expect(suggestions(page)).to_have_text(["🙏"])
        expect(page.locator("#problem")).to_be_empty()
