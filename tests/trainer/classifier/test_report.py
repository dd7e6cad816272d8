"""The report's figures, and how the terminal and TensorBoard show them."""

import html

import numpy as np
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugin_util import markdown_to_safe_html

from trainer.classifier import confusion
from trainer.classifier.board import write_report
from trainer.classifier.report import make_report
from trainer.cli.report import show_scores

HOSTILE = "<b>a|b</b> *c* [d](e) [bold] :smile: $\\frac$"


@pytest.fixture
def report():
    probabilities = np.array(
        [[0.75, 0.15, 0.06, 0.04], [0.15, 0.75, 0.06, 0.04], [0.01, 0.95, 0.03, 0.01], [0.45, 0.3, 0.05, 0.2]]
    )
    texts = ["right", HOSTILE + "\n\x1b[2J", "also right", "far off"]
    return make_report(["❤️", "棒球", "$x^$", "unused"], texts, np.array([0, 0, 1, 2]), probabilities)


def test_the_figures_are_those_worked_out_by_hand(report):
    assert report["accuracy"] == 0.5
    assert report["macro_f1"] == pytest.approx((1 / 2 + 2 / 3 + 0) / 3)
    assert report["top_3"] == 0.75
    assert report["calibration_error"] == pytest.approx((2 * 0.25 + 0.05 + 0.45) / 4)
    assert report["loss"] == pytest.approx(-np.log(0.75 * 0.15 * 0.95 * 0.05) / 4)
    assert report["majority"] == {"label": "❤️", "accuracy": 0.5, "macro_f1": pytest.approx(2 / 9)}
    assert report["labels"]["棒球"] == {"precision": 0.5, "recall": 1, "f1": pytest.approx(2 / 3), "rows": 1}
    assert report["confusion"] == [[1, 1, 0, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]
    assert [(row["answer"], row["score"]) for row in report["mistakes"]] == [("棒球", 0.75), ("❤️", 0.45)]


def test_text_stays_text_in_the_terminal(report, capsys):
    show_scores({"Test": report})
    shown = capsys.readouterr().out
    assert HOSTILE in shown
    assert "\x1b[2J" not in shown


def test_text_stays_text_in_tensorboard(report, tmp_path):
    write_report(tmp_path, report, step=3)
    events = EventAccumulator(str(tmp_path)).Reload()
    assert {"report/accuracy", "report/macro_f1", "confusion"} <= set(events.Tags()["tensors"])
    page = markdown_to_safe_html(events.Tensors("worst_mistakes")[0].tensor_proto.string_val[0])
    assert HOSTILE in html.unescape(page)
    assert (page.count("<td"), page.count("<b>"), page.count("<a")) == (8, 0, 0)


def test_captions_need_no_special_font(monkeypatch):
    monkeypatch.setattr(confusion, "_font_with", lambda character: "any" if character.isascii() else None)
    captions = [confusion.caption(7, label) for label in ("❤️", "🍴 food", "棒球", "x" * 99)]
    assert captions == [
        "7. heavy black heart",
        "7. fork and knife food",
        "7. U+68D2 U+7403",
        f"7. {'x' * 31}…",
    ]


def test_the_picture_stops_growing_with_the_labels():
    shapes = {confusion.draw_confusion(["a"] * count, np.eye(count, dtype=int)).shape for count in (30, 300)}
    assert len(shapes) == 1
