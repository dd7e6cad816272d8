import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from preprocessing.errors import UserError
from trainer import GloveConfig, embed


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def small(**given):
    return GloveConfig(dim=8, epochs=1, min_count=1, **given)


def test_texts_give_the_vectors_of_their_file_and_continue_its_job(corpus):
    lines = corpus.read_text().splitlines()
    expected = embed(small(corpus=corpus, job_dir="job")).vectors
    for texts, job_dir in (iter(lines), "new"), (pd.Series(lines), "job"), (np.array(lines), "job"):
        vectors = embed(small(job_dir=job_dir), texts=texts, saves_model=False).vectors
        np.testing.assert_array_equal(vectors.matrix, expected.matrix)
    assert [path.name for path in Path("new/checkpoints/embed").iterdir()] == ["state.npz"]
    with pytest.raises(UserError, match="the content of `texts` has changed"):
        embed(small(job_dir="job"), texts=lines[1:])


def test_each_text_is_one_line_of_prose_whatever_it_looks_like():
    texts = ["text,label", "warm\r\nsoup,food", "ball games,sport"]
    assert {"label", "sport"} < set(embed(small(job_dir="job"), texts=texts).vectors)
    recorded = json.loads(Path("job/config.json").read_text())["embed"]["inputs"]
    lines = b"text,label\nwarm soup,food\nball games,sport\n"
    assert recorded == {"corpus": hashlib.sha256(lines).hexdigest()}


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", "Put one text in a list"),
        (Path("corpus.txt"), "name a file as the config's corpus"),
        (pd.DataFrame({"text": ["a b"]}), "one column"),
        (["a b", float("nan")], "Row 1 of .* is nan"),
        ([["a", "b"]], "not a string"),
        (["a \udf55"], "Row 0 of `texts`.* has a lone surrogate"),
        ([], "no words. Give `texts`"),
    ],
)
def test_what_is_not_a_row_of_texts_is_refused(texts, message):
    with pytest.raises(UserError, match=message):
        embed(small(), texts=texts)
    assert not list(Path().glob("jobs/*"))


def test_texts_and_a_corpus_are_refused_together(corpus):
    with pytest.raises(UserError, match="`texts` and `corpus` are both given"):
        embed(small(corpus=corpus), texts=["a b"])
