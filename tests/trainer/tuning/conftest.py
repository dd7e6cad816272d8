import gc
import itertools

import numpy as np
import pytest

TOPICS = {
    "🍴": ["pizza", "lunch", "noodles", "soup", "rice"],
    "⚾": ["game", "bat", "pitch", "inning", "glove"],
    "❤️": ["love", "kiss", "dear", "heart", "hug"],
}


@pytest.fixture(scope="package", autouse=True)
def quick_collections():
    """As in the commands, the collection after each trial skips TensorFlow's own objects."""
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(scope="package")
def files(tmp_path_factory):
    """A corpus whose lines each keep to one topic, and questions and labels that follow the topics."""
    random = np.random.default_rng(0)
    topic_of = {word: label for label, words in TOPICS.items() for word in words}

    def table(length):
        chosen = (itertools.combinations(words, length) for words in TOPICS.values())
        return [f"{' '.join(words)},{topic_of[words[0]]}" for words in itertools.chain(*chosen)]

    lines = {
        "corpus.txt": [" ".join(random.choice(words, 8)) for _ in range(60) for words in TOPICS.values()],
        "pairs.txt": [
            f"{a} {b} {topic_of[a] == topic_of[b]:d}" for a, b in itertools.combinations(topic_of, 2)
        ],
        "analogies.txt": ["pizza lunch game bat", "love kiss soup rice"],
        "train.csv": ["text,label", *table(2)],
        "valid.csv": ["text,label", *table(1)],
    }
    folder = tmp_path_factory.mktemp("topics")
    for name, content in lines.items():
        (folder / name).write_text("\n".join(content) + "\n", "utf-8")
    return {name.partition(".")[0]: str(folder / name) for name in lines}
