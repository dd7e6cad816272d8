"""Taking the emoji out of raw messages."""

import emoji
import pytest
from hypothesis import given
from hypothesis import strategies as st

from preprocessing.errors import UserError
from preprocessing.tables.messages import read_answers, read_messages
from preprocessing.tables.options import TableOptions
from preprocessing.text.emoji_list import EmojiList

KNOWN = EmojiList.installed()


@pytest.mark.parametrize(
    ("message", "text", "labels"),
    [
        ("love you❤", "love you", ("❤️",)),
        ("love you ❤️❤️ lots", "love you lots", ("❤️",)),
        ("oh no 🤦🏽‍♀️😂", "oh no", ("🤦", "😂")),
        ("👩🏿‍💻 at work", "at work", ("👩‍💻",)),
        ("home 🇧🇷🇵🇹", "home", ("🇧🇷", "🇵🇹")),
        ("we are 1️⃣ of 12 #goals", "we are of 12 #goals", ("1️⃣",)),
        ("left over \ufe0f \u200d 🏽", "left over", ()),
        ("Acme™ ©2020", "Acme™ ©2020", ()),
        ("क्\u200dष 🙏", "क्\u200dष", ("🙏",)),
    ],
)
def test_emoji_become_labels_in_their_base_form(message, text, labels):
    assert KNOWN.take_out(message) == (text, labels)


def test_no_emoji_in_any_form_leaves_a_trace():
    whole = [each for each, about in emoji.EMOJI_DATA.items() if about["status"] != emoji.STATUS["component"]]
    every = [each for each in whole if each[0] not in "©®™"]
    assert {KNOWN.take_out(f"so{each}good")[0] for each in every} <= {"so good"}


@given(st.lists(st.text("abcé", min_size=1) | st.sampled_from(["👍🏿", "❤", "☺️", "🏳️‍🌈"])))
def test_the_text_is_the_same_with_and_without_its_emoji(parts):
    assert KNOWN.take_out(" ".join(parts))[0] == " ".join(filter(str.isalpha, parts))


def test_a_table_and_a_text_file_give_the_same_messages(tmp_path):
    (tmp_path / "log.txt").write_text("well, hello 👋\nsee you at 5, ok\n", "utf-8")
    (tmp_path / "log.csv").write_text('id,text\n1,"well, hello 👋"\n2,"see you at 5, ok"\n', "utf-8-sig")
    for name in ("log.txt", "log.csv"):
        table = read_messages(tmp_path / name, TableOptions(), KNOWN)
        assert (table.texts, table.labels) == (["well, hello", "see you at 5, ok"], [("👋",), ()])


@pytest.mark.parametrize("read", [read_messages, read_answers])
def test_a_message_that_is_only_emoji_is_left_out(tmp_path, read):
    (tmp_path / "log.txt").write_text("😂\nso good 😋\n", "utf-8")
    table = read(tmp_path / "log.txt", TableOptions(), KNOWN)
    assert (table.texts, list(table.rows)) == (["so good"], [2])


@pytest.mark.parametrize(
    ("start", "warns"),
    [
        ("12/03/2026, 10:02 - Ana: ", True),
        ("[2026-03-12 10:02] ", True),
        ("10:02 <ana> ", True),
        ("2 ", False),
    ],
)
def test_an_apps_export_with_its_times_gets_a_warning(tmp_path, caplog, start, warns):
    (tmp_path / "log.txt").write_text(f"{start}so good 😋\n{start}see you\n", "utf-8")
    read_messages(tmp_path / "log.txt", TableOptions(), KNOWN)
    assert ("begin with a date or a time" in caplog.text) == warns


def test_a_column_of_emoji_holds_the_answers_and_two_must_be_told_apart(tmp_path):
    path = tmp_path / "test.csv"
    path.write_text("text,emoji,other\nso good 😋,😋 🍕,👍\nso good 😋,🍕,👍\nno,,👍\n", "utf-8")
    table = read_answers(path, TableOptions(), KNOWN, "emoji")
    assert (table.texts, table.labels) == (["so good", "so good 😋", "no"], [("😋", "🍕"), ("🍕",), ()])
    with pytest.raises(UserError, match="'emoji' and 'other'"):
        read_answers(path, TableOptions(), KNOWN)
