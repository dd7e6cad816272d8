from dataclasses import replace

import numpy as np
import pytest

from preprocessing.errors import UserError
from serving.saved_model import ExportedModel
from tests.serving.stock_server import unservable
from trainer.classifier.abstaining import choose_threshold, parting_threshold
from trainer.stages.classify import classify

SCORES = np.array([0.9, 0.8, 0.7, 0.6, 0.5, 0.4])
RIGHT = np.array([True, True, False, True, False, False])
IN_SCOPE = np.ones(6, bool)


@pytest.mark.parametrize(
    ("wanted", "threshold"), [(RIGHT, 0.65), (SCORES > 0.75, 0.75), (IN_SCOPE, 0), (~IN_SCOPE, 0)]
)
def test_the_parting_threshold_errs_as_often_on_each_kind_of_row(wanted, threshold):
    assert parting_threshold(SCORES, wanted) == pytest.approx(threshold)


# Four rows answered are 75% right, less a standard error of 22%. All six are 50% right, less 20%.
@pytest.mark.parametrize(("precision", "threshold"), [(1.0, 0.75), (0.6, 0.75), (0.5, 0.55), (0.25, 0.2)])
def test_the_threshold_is_the_lowest_that_reaches_the_precision_by_a_standard_error(precision, threshold):
    assert choose_threshold(SCORES, RIGHT, IN_SCOPE, precision) == pytest.approx(threshold)


def test_a_precision_out_of_reach_is_refused_with_the_best():
    with pytest.raises(UserError, match=r"the best gives 50\.0%"):
        choose_threshold(SCORES, ~RIGHT, IN_SCOPE, 0.9)


def test_out_of_scope_rows_alone_choose_a_threshold():
    in_scope = SCORES > 0.55
    assert choose_threshold(SCORES, RIGHT & in_scope, in_scope, None) == pytest.approx(0.55)


def test_the_export_abstains_in_every_signature(config, tmp_path):
    (tmp_path / "other.txt").write_text("".join(f"filler{at}, filler{at + 1}\n" for at in range(30)))
    places = {"job_dir": tmp_path / "job", "export_dir": tmp_path / "export"}
    config = replace(config, **places, heads="pooled,ngrams", min_precision=0.95)
    result = classify(replace(config, valid=None, out_of_scope=tmp_path / "other.txt"))
    texts = ["pizza soup", "filler7, filler50", "???"]
    with ExportedModel(result.export_path) as model:
        assert model.labels == sorted(["🍴", "⚾", "❤️"])
        assert model.card["decision"]["threshold"] == result.metrics["validation"]["abstaining"]["threshold"]
        default, neutral = model.predict(texts), model.predict(texts, "labels")
    assert list(default["emoji"]) == list(neutral["label"]) == ["🍴", "", ""]
    assert list(default["emojified"]) == ["pizza soup 🍴", *texts[1:]]
    assert all(sorted(labels) == model.labels for labels in neutral["top_labels"])
    assert not unservable(result.export_path)


@pytest.mark.parametrize(("rows", "is_warned"), [(50, True), (200, False)])
def test_a_precision_that_the_rows_cannot_show_gets_a_warning(caplog, rows, is_warned):
    choose_threshold(np.linspace(0.5, 1, rows), np.ones(rows, bool), np.ones(rows, bool), 0.99)
    assert ("too few to show a precision of 0.99" in caplog.text) == is_warned
