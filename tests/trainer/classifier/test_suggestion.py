"""Emoji suggesters: from raw messages, from the bundled set, and from both."""

import itertools
import json

import emoji
import numpy as np
import pytest

from preprocessing.errors import UserError
from preprocessing.text.emoji_list import EmojiList
from serving.saved_model import ExportedModel
from tests.serving.stock_server import unservable
from tests.trainer.classifier.conftest import TOPICS
from trainer import EvaluateConfig, HybridConfig, classify, evaluate
from trainer.classifier import chat
from trainer.classifier.inputs import read_inputs
from trainer.classifier.tasks.suggestion import GRAVE, SYMPATHY, Suggestion

KNOWN = EmojiList.installed()
ERRANDS = ["invoice", "meeting", "parcel", "agenda"]


def pairs(words):
    return [" ".join(pair) for pair in itertools.permutations(words, 2)]


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    messages = [f"{text} {label}" for label, words in TOPICS.items() for text in pairs(words)]
    path = tmp_path_factory.mktemp("log") / "log.txt"
    path.write_text("\n".join([*messages, *pairs(ERRANDS), "a rare one 🦑", "👍🏽"]), "utf-8")
    return str(path)


def test_the_loss_shares_a_row_between_its_emoji_and_a_grave_one_with_sympathy():
    task = Suggestion(["😂", "🎉", *SYMPATHY])
    targets = task.targets([("😂", "🎉"), (), GRAVE])
    shares = [[0.5, 0.5, *[0] * 5, 0, 0], [*[0] * 7, 1, 0], [0, 0, *[0.06] * 5, 0, 0.7]]
    np.testing.assert_allclose(task.shares(targets), shares, atol=1e-6)
    logits = np.random.default_rng(0).normal(size=targets.shape).astype(np.float32)
    expected = -(shares * np.log(np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True))).sum(axis=1)
    np.testing.assert_allclose(task.losses(logits, targets), expected, rtol=1e-5)
    assert float(task.keras_loss()(np.float32(targets), logits)) == pytest.approx(expected.mean(), rel=1e-5)


def test_popular_emoji_have_a_third_of_every_row_but_a_grave_one():
    task = Suggestion(["😂", "🎉", *SYMPATHY], popularity={"😂": 0.9, "🙏": 0.1})
    shares = [
        [0.3, 2 / 3, 1 / 30, *[0] * 6],
        [0.3, 0, 1 / 30, *[0] * 4, 2 / 3, 0],
        [0, 0, *[0.06] * 5, 0, 0.7],
    ]
    np.testing.assert_allclose(task.shares(task.targets([("🎉",), (), GRAVE])), shares, atol=1e-6)


def test_the_export_halves_the_favourites_odds_and_counts_a_grave_messages_four_times():
    task = Suggestion(["🎉", "😂"], popularity={"😂": 0.9, "🎉": 0.1})
    np.testing.assert_allclose(np.exp(task.objective_shift(np.zeros((1, 4)), "top_5")), [1, 0.5, 1, 4])


def test_the_first_five_are_ranked_by_each_emojis_own_score():
    task = Suggestion(list("abcdefg"))
    probabilities = np.array([[0.16] * 5 + [0.1, 0.1], [0.05, 0.1, 0.1, 0.1, 0.1, 0.5, 0.05]])
    targets = task.targets([("f", "g"), ("f", "g")])[:, :7]
    assert task.own_scores(probabilities, targets, np.zeros_like(targets))["top_5"] == 0.5


def test_raw_messages_teach_their_emoji_and_when_to_give_none(emojify, settings, log, tmp_path):
    flags = ["--vectors", settings["vectors"], "--heads", "pooled,ngrams", "--export-dir", "export"]
    printed = emojify("classify", "--train", log, "--emoji-as-labels", *flags).stderr
    assert "with emoji: 37; with none: 12; with no text, which are left out: 1." in " ".join(printed.split())
    assert "rare emoji, which are left out: 1;" in " ".join(printed.split())
    with ExportedModel(tmp_path / "export") as model:
        answers = model.predict(["soup and pizza", "the meeting agenda"])
        assert model.labels == sorted(TOPICS)
    assert list(answers["emoji"]) == ["🍴", ""]
    assert sorted(answers["top_emojis"][1]) == sorted(TOPICS)

    (tmp_path / "test.csv").write_text("text,emoji\nsoup,⚾ 🍴\nkiss,⚾\nparcel,\n", "utf-8")
    report = evaluate(EvaluateConfig(export_dir=tmp_path / "export", test=tmp_path / "test.csv"))
    assert (report["rows"], report["accuracy"]) == (2, 0.5)


@pytest.mark.parametrize(
    ("messages", "complaint"),
    [("good game ??\nlove you ??", "CSV UTF-8"), ("good game ⚾\nlove you ❤️", "add train='chat'|add .*chat")],
    ids=["no emoji", "too few"],
)
def test_a_log_that_cannot_teach_is_refused(tmp_path, messages, complaint):
    (tmp_path / "log.txt").write_text(messages, "utf-8")
    with pytest.raises(UserError, match=complaint):
        read_inputs(HybridConfig(train=tmp_path / "log.txt", emoji_as_labels=True))


def test_a_log_adapts_chat_and_the_job_outlives_an_upgrade_of_the_emoji_package(log, tmp_path, monkeypatch):
    bundled = tmp_path / "chat"
    (bundled / "messages").mkdir(parents=True)
    sad = ["funeral", "hospice", "overdose", "ambulance"]
    rows = [f"{text}\t{cell}\n" for cell, words in {"-": ERRANDS, "!": sad}.items() for text in pairs(words)]
    (bundled / "messages" / "some.tsv").write_text("".join(rows * 5), "utf-8")
    (bundled / "validation.tsv").write_text("soup\t🍴\nbat\t⚾\nparcel\t-\nhospice\t!\n", "utf-8")
    (bundled / "keywords.tsv").write_text("🦑\tcalamari, kraken\n", "utf-8")
    (bundled / "ranking.txt").write_text("😂 ❤️ 🍴", "utf-8")
    monkeypatch.setattr(chat, "CHAT", bundled)
    places = {"job_dir": tmp_path / "job", "export_dir": tmp_path / "export"}
    config = HybridConfig(**places, train=("chat", log), emoji_as_labels=True, heads="bag")

    result = classify(config)
    assert not unservable(result.export_path)
    with ExportedModel(result.export_path) as model:
        answers = model.predict(["noodles lunch", "meeting invoice", "funeral hospice", "kraken", "🥑"])
    assert list(answers["emoji"][:3]) == ["🍴", "", ""]
    assert set(answers["top_emojis"][2]) == set(SYMPATHY)
    assert "🦑" in answers["top_emojis"][3]
    assert "🥑" in answers["top_emojis"][4]

    monkeypatch.delitem(emoji.EMOJI_DATA, "🥑")
    assert classify(config).export_path == result.export_path
    assert json.loads((tmp_path / "job" / "emoji.json").read_bytes())["format_version"] == 1


def test_the_bundled_set_is_large_and_its_parts_share_no_message():
    messages, validation = chat.message_table(KNOWN), chat.validation_table(KNOWN)
    everyday = [labels for labels in messages.labels if labels not in ((), GRAVE)]
    assert len(everyday) >= 10_000
    assert len({label for labels in everyday for label in labels}) >= 200
    assert len({text.lower() for text in messages.texts + validation.texts}) == len(messages) + len(
        validation
    )
    assert sum(chat.popularity(KNOWN).values()) == pytest.approx(1)
