"""The report's figures, and how the terminal and TensorBoard show them."""

import html

import numpy as np
import pytest
import tensorflow as tf
from sklearn.metrics import f1_score
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugin_util import markdown_to_safe_html

from serving.export.decision import Decision
from trainer.classifier import confusion
from trainer.classifier.board import write_report
from trainer.classifier.report import make_report
from trainer.classifier.tasks.multi_label import MultiLabel
from trainer.classifier.tasks.single_label import SingleLabel
from trainer.cli.report import show_scores

HOSTILE = "<b>a|b</b> *c* [d](e) [bold] :smile: $\\frac$"


@pytest.fixture
def report():
    probabilities = np.array(
        [[0.75, 0.15, 0.06, 0.04], [0.15, 0.75, 0.06, 0.04], [0.01, 0.95, 0.03, 0.01], [0.45, 0.3, 0.05, 0.2]]
    )
    texts = ["right", HOSTILE + "\n\x1b[2J", "also right", "far off"]
    task = SingleLabel(["❤️", "棒球", "$x^$", "unused"])
    return make_report(task, Decision(), texts, np.eye(4, dtype=bool)[[0, 0, 1, 2]], probabilities)


def test_the_figures_are_those_worked_out_by_hand(report):
    assert report["accuracy"] == 0.5
    assert report["macro_f1"] == pytest.approx((1 / 2 + 2 / 3 + 0) / 3)
    assert report["top_3"] == 0.75
    assert report["calibration_error"] == pytest.approx((2 * 0.25 + 0.05 + 0.45) / 4)
    assert report["loss"] == pytest.approx(-np.log(0.75 * 0.15 * 0.95 * 0.05) / 4)
    assert report["majority"] == {"label": "❤️", "accuracy": 0.5, "macro_f1": pytest.approx(2 / 9)}
    assert report["labels"]["棒球"] == {"precision": 0.5, "recall": 1, "f1": pytest.approx(2 / 3), "rows": 1}
    assert report["confusion"] == [[1, 1, 0, 0], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]
    assert [(row["answer"], round(row["score"], 6)) for row in report["mistakes"]] == [
        ("棒球", 0.75),
        ("❤️", 0.45),
    ]


def test_each_threshold_has_its_share_answered_and_its_precision(report):
    table = {row["threshold"]: (row["answered"], row["precision"]) for row in report["abstaining"]["table"]}
    assert [table[at] for at in (0.0, 0.5, 0.9, 0.99)] == [(1, 0.5), (0.75, 2 / 3), (0.25, 1), (0, None)]


def test_several_labels_are_scored_as_scikit_learn_scores_them():
    random = np.random.default_rng(0)
    probabilities = random.random((200, 3))
    targets, thresholds = random.random((200, 3)) < probabilities, [0.3, 0.5, 0.8]
    decision = Decision(label_thresholds=thresholds, needs_a_label=False)
    report = make_report(MultiLabel("abc"), decision, [""] * 200, targets, probabilities)
    for average in ("micro", "macro"):
        wanted = f1_score(targets, probabilities >= thresholds, average=average)
        assert report[f"{average}_f1"] == pytest.approx(wanted)
    share = report["accuracy"]
    assert report["standard_error"]["accuracy"] == pytest.approx(np.sqrt(share * (1 - share) / 200), rel=0.2)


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
    captions = [confusion.captions_of({7: label})[0] for label in ("❤️", "🍴 food", "棒球", "x" * 99)]
    assert captions == [
        "7. heavy black heart",
        "7. fork and knife food",
        "7. U+68D2 U+7403",
        f"7. {'x' * 31}…",
    ]


def test_long_labels_with_one_beginning_get_different_captions():
    labels = {1: "card payment problem " * 3 + "abroad", 2: "card payment problem " * 3 + "at home"}
    assert [caption.split()[-1] for caption in confusion.captions_of(labels)] == ["abroad", "home"]


def test_tensorboard_gets_the_confusion_matrix_as_it_was_drawn(report, tmp_path):
    """Pixels of any type but uint8 are rescaled on the way, which leaves a black square."""
    write_report(tmp_path, report, step=1)
    (event,) = EventAccumulator(str(tmp_path)).Reload().Tensors("confusion")
    logged = tf.io.decode_png(event.tensor_proto.string_val[-1])
    np.testing.assert_array_equal(logged, confusion.draw_confusion([*report["labels"]], report["confusion"]))


def test_the_picture_stops_growing_with_the_labels():
    shapes = {confusion.draw_confusion(["a"] * count, np.eye(count, dtype=int)).shape for count in (30, 300)}
    assert len(shapes) == 1


def test_rows_with_no_label_do_not_lower_the_top_3():
    targets = np.array([[True, False], [False, False]])
    decision = Decision(label_thresholds=[0.5, 0.5], needs_a_label=False)
    report = make_report(MultiLabel(["a", "b"]), decision, ["x", "y"], targets, targets * 0.9)
    assert report["accuracy"] == report["top_3"] == 1
