"""The settings of the embedding stage."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from preprocessing.errors import UserError, named
from preprocessing.settings import path_setting, setting
from trainer.configs.base import StageConfig

__all__ = ["CbowConfig", "EmbedConfig", "GloveConfig", "SkipGramConfig", "SoftmaxConfig"]

SearchSpace = Mapping[str, tuple[Any, ...]]

# N-grams take most of the time, so more negatives cost little, and they raise the scores.
SUBWORD_NEGATIVES = 10

_DIMS = (50, 100, 200, 300)
_LONGEST_NGRAM = 20


@dataclass(frozen=True, kw_only=True)
class EmbedConfig(StageConfig):
    """What the models share."""

    model: ClassVar[str]
    default_dim: ClassVar[int] = 100
    # Nothing here may change the vocabulary: fewer words would win by leaving out the hard questions.
    search_space: ClassVar[SearchSpace] = {"dim": _DIMS}

    corpus: tuple[str, ...] = path_setting(
        "Text to learn from: files, folders, globs, or the name text8 or enwik8.", ()
    )
    output: str | None = path_setting(
        "Where the vectors go: .bin, .vec, .txt or .fasttext.bin. By default JOB/vectors.bin, "
        "or JOB/vectors.fasttext.bin with --subwords.",
        use="write",
    )
    init_vectors: str | None = path_setting(
        "Vectors to continue from, such as starter. Their words stay, and new words join them."
    )
    adapt: float | None = setting(
        "How far the words of --init-vectors may move: 0 holds them still, and 1 lets the new text decide.",
        0.5,
        at_least=0,
        at_most=1,
        unrecorded=None,
    )

    phrases: bool = setting("Join words that belong together, such as direct_debit, into one word.", False)
    min_count: int = setting("Leave out words seen fewer times.", 5, at_least=1)
    max_vocab: int | None = setting("Keep at most this many of the most frequent words.", None, at_least=2)
    coverage: float = setting(
        "Keep the fewest words that cover this share of tokens.", 1.0, above=0, at_most=1
    )

    dim: int | None = setting(
        "Size of a vector. By default that of --init-vectors, or else 100, or 300 for softmax.",
        None,
        at_least=1,
        at_most=10_000,
    )
    window: int = setting("Words on each side that count as context.", 5, at_least=1, at_most=1000)
    epochs: int = setting("Passes over the corpus.", 5, at_least=1, shapes_result=False)
    max_steps: int | None = setting("Stop after this many batches, even in mid-epoch.", None, at_least=1)
    batch_size: int | None = setting(
        "Co-occurrence entries, tokens or pairs in a step. By default the engine chooses.",
        None,
        at_least=1,
        at_most=1 << 24,
    )
    learning_rate: float = setting("Step size at the start.", 0.05, above=0)

    engine: Literal["auto", "kernel", "tensor"] = setting(
        "kernel is fused CPU code. tensor is TensorFlow ops, which a GPU can run. auto is kernel.", "auto"
    )
    threads: int | None = setting(
        "By default the cores that the process may use.", None, at_least=1, at_most=1024, shapes_result=False
    )
    memory: str | None = setting(
        "Most memory to use beyond the idle process, such as 512M or 4G. By default 3/4 of what is free.",
        None,
        shapes_result=False,
    )
    rounds: int = setting(
        "How often in an epoch several workers join their weights.", 1, at_least=1, shapes_result=False
    )
    probe_words: tuple[str, ...] = setting(
        "Words whose neighbours are shown as training goes. By default some frequent ones.",
        (),
        shapes_result=False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.memory_bytes()

    def result_settings(self) -> dict[str, Any]:
        return {"model": self.model, **super().result_settings()}

    @property
    def output_name(self) -> str:
        """The vector file's name in the job folder, where no `output` is given."""
        return "vectors.bin"

    def memory_bytes(self) -> int | None:
        if self.memory is None:
            return None
        size = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT])(?:I?B)?", str(self.memory).upper())
        if not size or not float(size[1]):
            raise UserError(
                f"{named('memory')} must be a size such as 512M or 4G, but it is {self.memory!r}."
            )
        return int(float(size[1]) * 1024 ** (1 + "KMGT".index(size[2])))


@dataclass(frozen=True, kw_only=True)
class GloveConfig(EmbedConfig):
    """GloVe, which fits the logarithms of co-occurrence counts."""

    model: ClassVar[str] = "glove"
    search_space: ClassVar[SearchSpace] = {
        "dim": _DIMS,
        "window": (5, 10, 15),
        "weighting": ("count", "distance"),
        "x_max": (5.0, 10.0, 25.0, 50.0, 100.0),
        "alpha": (0.5, 0.75, 1.0),
        "learning_rate": (0.025, 0.05, 0.1, 0.2),
    }

    window: int = 15
    epochs: int = 15
    learning_rate: float = 0.1
    x_max: float = setting("Count from which an entry has its full weight.", 10.0, above=0)
    alpha: float = setting("Power by which smaller counts are weighted.", 0.75, at_least=0)
    weighting: Literal["distance", "count"] = setting(
        "What a word in the window adds: 1/distance, or 1.", "distance"
    )


@dataclass(frozen=True, kw_only=True)
class NegativeSamplingConfig(EmbedConfig):
    search_space: ClassVar[SearchSpace] = {
        "dim": _DIMS,
        "window": (2, 3, 5, 8, 12),
        "negatives": (3, 5, 10, 15),
        "subsample": (1e-5, 3e-5, 1e-4, 3e-4, 1e-3, 1e-2),
        "learning_rate": (0.0125, 0.025, 0.05, 0.075, 0.1),
    }

    negatives: int = setting("Words drawn at random against each true one.", 5, at_least=1, at_most=1000)
    subsample: float = setting(
        "Share of the corpus above which a word is thinned out; 0 keeps all.", 1e-4, at_least=0, at_most=1
    )
    subwords: str | None = setting(
        "Also learn character n-grams of these lengths, such as 3-6, so that any string has a vector. "
        f"The flag makes skipgram the default model, and {SUBWORD_NEGATIVES} the default of --negatives.",
        None,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.subword_lengths()

    @property
    def output_name(self) -> str:
        return "vectors.fasttext.bin" if self.subwords else super().output_name

    def subword_lengths(self) -> tuple[int, int] | None:
        if self.subwords is None:
            return None
        found = re.fullmatch(r"([0-9]{1,3})(?:-([0-9]{1,3}))?", self.subwords)
        shortest, longest = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= shortest <= longest <= _LONGEST_NGRAM:
            raise UserError(
                f"{named('subwords')} must be the least and the greatest length of an n-gram, from 1 to "
                f"{_LONGEST_NGRAM}, such as 3-6, but it is {self.subwords!r}."
            )
        return shortest, longest


@dataclass(frozen=True, kw_only=True)
class SkipGramConfig(NegativeSamplingConfig):
    """Skip-gram with negative sampling."""

    model: ClassVar[str] = "skipgram"


@dataclass(frozen=True, kw_only=True)
class CbowConfig(NegativeSamplingConfig):
    """The continuous bag of words with negative sampling."""

    model: ClassVar[str] = "cbow"
    search_space: ClassVar[SearchSpace] = {
        **NegativeSamplingConfig.search_space,
        "learning_rate": (0.05, 0.1, 0.2, 0.3, 0.4),
    }

    learning_rate: float = 0.2


@dataclass(frozen=True, kw_only=True)
class SoftmaxConfig(EmbedConfig):
    """The textbook skip-gram, with a softmax over the whole vocabulary."""

    model: ClassVar[str] = "softmax"
    default_dim: ClassVar[int] = 300
    search_space: ClassVar[SearchSpace] = {
        "dim": _DIMS,
        "window": (1, 2, 3, 5),
        "batch_size": (64, 128, 256),
        "learning_rate": (0.25, 0.5, 1.0, 2.0, 4.0),
    }

    min_count: int = 1
    max_vocab: int | None = 10_000
    window: int = 2
    batch_size: int | None = 128
    learning_rate: float = 1.0
