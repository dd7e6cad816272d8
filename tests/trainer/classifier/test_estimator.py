import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MultiLabelBinarizer

from preprocessing.errors import UserError
from preprocessing.vectors import read_vectors
from serving.saved_model import ExportedModel
from tests.trainer.classifier.conftest import TOPICS
from trainer import TextClassifier
from trainer.classifier.labellings import Labellings

TEXTS = [" ".join(pair) for words in TOPICS.values() for pair in itertools.permutations(words, 2)]
NUMBERS = np.repeat([10, 9, -1], 12)
ASKED = ["soup", "inning", "kiss"]


@pytest.fixture(scope="module")
def unfitted(settings):
    return TextClassifier(heads="pooled,ngrams", vectors=read_vectors(settings["vectors"]))


@pytest.fixture(scope="module")
def fitted(unfitted):
    shuffled_index = np.arange(len(TEXTS))[::-1]
    model = clone(unfitted).set_params(min_precision=0.9)
    return model.fit(pd.Series(TEXTS, shuffled_index), pd.Series(NUMBERS, shuffled_index))


def test_integers_come_back_as_integers_in_their_own_order(fitted):
    assert fitted.classes_.tolist() == [-1, 9, 10]
    assert fitted.predict(np.array(ASKED)).tolist() == [10, 9, -1]
    assert fitted.predict_proba(ASKED).argmax(axis=1).tolist() == [2, 1, 0]
    assert fitted.score(ASKED, [10, 9, 9]) == pytest.approx(2 / 3)
    assert fitted.predict([]).shape == (0,)


def test_labels_that_look_alike_stay_apart_and_nothing_is_written(unfitted, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labels = ["us", "US", "us "]
    assert clone(unfitted).fit(TEXTS, np.repeat(labels, 12)).predict(ASKED).tolist() == labels
    assert not list(tmp_path.iterdir())


def test_only_the_method_that_says_so_abstains(fitted):
    assert fitted.predict_or_abstain(["pizza soup", "???"]).tolist() == [10, None]
    assert fitted.predict(["???"])[0] in fitted.classes_


def test_it_survives_pickling_and_exports(fitted, tmp_path):
    loaded = pickle.loads(pickle.dumps(fitted))
    np.testing.assert_array_equal(loaded.predict_proba(ASKED), fitted.predict_proba(ASKED))
    with ExportedModel(loaded.set_params(quantize=True).export(tmp_path / "topics")) as model:
        assert model.predict(["pizza soup", "???"], "labels")["label"].tolist() == ["10", ""]
        assert model.card["settings"]["quantize"]


def test_it_works_inside_scikit_learn(unfitted):
    assert is_classifier(unfitted)
    pipeline = make_pipeline(FunctionTransformer(lambda frame: frame[["text"]]), unfitted)
    assert min(cross_val_score(pipeline, pd.DataFrame({"text": TEXTS}), NUMBERS, cv=2)) == 1
    search = GridSearchCV(unfitted, {"heads": ["pooled", "ngrams"]}, cv=2, scoring="neg_log_loss")
    assert search.fit(TEXTS, NUMBERS).predict(ASKED).tolist() == [10, 9, -1]


@pytest.mark.parametrize("as_given", [list, MultiLabelBinarizer().fit_transform])
def test_several_labels_give_an_indicator_matrix(unfitted, as_given):
    topic_of = {word: at for at, words in enumerate(TOPICS.values()) for word in words}
    pairs = list(itertools.permutations(topic_of, 2))
    texts, labels = (
        [" ".join(pair) for pair in pairs],
        [{f"t{topic_of[word]}" for word in pair} for pair in pairs],
    )
    model = clone(unfitted).fit(texts, as_given(labels))
    assert model.predict(["soup kiss", "bat game"]).tolist() == [[1, 0, 1], [0, 1, 0]]
    assert model.score(texts, as_given(labels)) > 0.95


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", None], [1, 2], "1"),
        (["a", "b"], [1, np.nan], "Row 1 of labels"),
        (["a", "b"], [1], "2 texts and 1 rows"),
        (["a", "b"], [1, 1], "only the label"),
        (["a", "b"], [1, "1"], "mixes int and str"),
        (pd.DataFrame({"a": ["x", "y"], "b": ["x", "y"]}), [1, 2], "column"),
    ],
)
def test_a_mistake_names_its_cause(unfitted, texts, labels, message):
    with pytest.raises(UserError, match=message):
        clone(unfitted).fit(texts, labels)


def test_settings_are_checked_and_fitting_comes_first():
    with pytest.raises(TypeError, match="no setting 'head'"):
        TextClassifier(head="pooled")
    with pytest.raises(UserError, match="`epochs`"):
        TextClassifier(epochs=2.5).fit(TEXTS, NUMBERS)
    with pytest.raises(NotFittedError):
        TextClassifier().predict(ASKED)


def test_cells_of_several_labels_are_read_as_a_table_of_them_is():
    cells = pd.Series(["['a', 'b']", "b | c", "[]", None, np.nan])
    assert Labellings.of(cells, "|").rows == [("a", "b"), ("b", "c"), (), (), ()]


@pytest.mark.parametrize(("joined", "separator"), [("a|b", "|"), ("a, b", ","), ("['a', 'b']", "|")])
def test_a_label_that_looks_like_several_gets_a_warning(unfitted, caplog, joined, separator):
    model = clone(unfitted).set_params(heads="ngrams").fit(TEXTS, np.repeat(["a", "b", joined], 12))
    assert joined in model.classes_
    assert f"{joined!r} counts as one label" in caplog.text
    assert separator in caplog.text.partition("label_separator")[2]


def test_swapped_arguments_are_refused(unfitted):
    with pytest.raises(UserError, match="Give the texts first"):
        clone(unfitted).fit(NUMBERS.astype(str), TEXTS)
