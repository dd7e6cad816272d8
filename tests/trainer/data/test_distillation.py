"""The recipe of the starter vectors."""

from types import SimpleNamespace

import numpy as np
from scipy.spatial.distance import pdist

from preprocessing.vectors import WordVectors
from trainer.distillation.fitting import distil
from trainer.distillation.lessons import Lessons, chat_sentences, gather_lessons


def test_a_comment_that_is_held_out_or_has_an_emoji_teaches_nothing():
    comments = ["So good. Thanks [NAME] lol", "Not this one. Nor this 😭", "Kept out, too!", "So good."]
    assert chat_sentences(comments, ["kept out too"]) == ["So good.", "Thanks lol"]


def test_chat_and_emoji_join_the_words_and_an_emoji_is_shown_by_name_and_keywords():
    prose = ["In 1850, the river was wide. It met Paris in May."]
    lessons = gather_lessons(["the", "river"], prose, ["lol the end", "lol"], {"👍": ["ok", "yes"]})
    assert lessons.words[:3] == ["the", "lol", "river"]
    assert "end" not in lessons.words
    assert lessons.sentences == ["lol the end", "lol", "the river was wide"]
    names = dict(zip(lessons.words, lessons.names, strict=True))
    assert (names["😭"], names["👍🏽"], names["river"]) == ("loudly crying", "thumbs up, ok, yes", "river")


def test_an_encoder_that_adds_up_words_is_recovered_even_for_a_word_in_no_sentence():
    random = np.random.default_rng(0)
    words = [first + second for first in "abcde" for second in "abcd"]
    table = random.normal(size=(len(words), 4))
    table -= table[:-2].mean(axis=0)
    table[-1] = -table[-2]  # The two that are in no sentence leave the mean at zero.
    vector = dict(zip(words, table, strict=True))

    def encode(texts):
        return np.array([sum(map(vector.get, text.split())) / len(text.split()) ** 0.5 for text in texts])

    lessons = Lessons(words, words, [" ".join(random.choice(words[:-2], 3)) for _ in range(3000)])
    learnt = distil(lessons, SimpleNamespace(encode=encode), WordVectors(words[:2], np.eye(2)), dim=4)
    np.testing.assert_allclose(pdist(learnt.matrix), pdist(table), atol=0.1)  # The axes may be turned.
