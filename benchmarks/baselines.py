"""The classifiers that ours is measured beside. Each runs in a process of its own, and prints its scores.

python -m benchmarks.baselines ngram-svm train.csv test.csv
"""

import argparse
import json
import re
import tempfile
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import LinearSVC

from preprocessing.tables import LabelledTexts, read_labelled
from preprocessing.vectors import read_vectors

Baseline = Callable[[LabelledTexts, Sequence[str], str], Any]


def svm_pipeline(**svm_settings: Any) -> Any:
    """A linear SVM on TF-IDF runs of 1 to 2 words and 2 to 5 characters."""
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True)
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    return make_pipeline(make_union(characters, words), LinearSVC(**svm_settings))


def ngram_svm(train: LabelledTexts, texts: Sequence[str], _: str) -> Any:
    return svm_pipeline().fit(train.texts, train.labels).predict(texts)


def balanced_svm(train: LabelledTexts, texts: Sequence[str], _: str) -> Any:
    """The SVM as it scores best by macro-F1 on uneven, noisy labels."""
    return svm_pipeline(C=0.1, class_weight="balanced").fit(train.texts, train.labels).predict(texts)


def mean_vector(train: LabelledTexts, texts: Sequence[str], vector_file: str) -> Any:
    vectors = read_vectors(vector_file)

    def pooled(text: str) -> np.ndarray:
        known = [vectors[word] for word in _words(text) if word in vectors]
        return np.mean(known or [np.zeros(vectors.dim)], axis=0)

    pooling = FunctionTransformer(lambda rows: np.array([pooled(text) for text in rows]))
    model = make_pipeline(pooling, LogisticRegression(C=10, max_iter=1000))
    return model.fit(train.texts, train.labels).predict(texts)


def train_fast_text(train: LabelledTexts) -> Any:
    import fasttext

    labels = sorted(set(train.labels))
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        for text, label in zip(train.texts, train.labels, strict=True):
            print(f"__label__{labels.index(label)}", *_words(text), file=file, flush=True)
        return fasttext.train_supervised(
            file.name, epoch=50, lr=1.0, wordNgrams=2, minn=2, maxn=5, bucket=500_000, thread=1, verbose=0
        )


def fast_text(train: LabelledTexts, texts: Sequence[str], _: str) -> Any:
    labels = sorted(set(train.labels))
    answers, _ = train_fast_text(train).predict([" ".join(_words(text)) for text in texts])
    return [labels[int(answer.removeprefix("__label__"))] for (answer,) in answers]


def _words(text: str) -> list[str]:
    return re.findall(r"\w+|\S", text.lower())


BASELINES: dict[str, Baseline] = {
    "ngram-svm": ngram_svm,
    "balanced-svm": balanced_svm,
    "mean-vector": mean_vector,
    "fasttext": fast_text,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", choices=BASELINES)
    parser.add_argument("train")
    parser.add_argument("test")
    parser.add_argument("--vectors", default="glove.6B.50d")
    options = parser.parse_args()
    train = read_labelled(options.train)
    test = read_labelled(options.test, known_labels=sorted(set(train.labels)))
    answers = BASELINES[options.baseline](train, test.texts, options.vectors)
    macro_f1 = f1_score(test.labels, answers, average="macro")
    print(json.dumps({"accuracy": accuracy_score(test.labels, answers), "macro_f1": macro_f1}))


if __name__ == "__main__":
    main()
