"""The settings of the classifier stage."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from preprocessing.settings import Config, StageConfig, setting

__all__ = ["ARCHITECTURES", "ClassicConfig", "ClassifyConfig", "EvaluateConfig", "HybridConfig"]


@dataclass(frozen=True, kw_only=True)
class ClassifyConfig(StageConfig):
    """What both architectures share. A job holds a resumed run to the files' content, not to their names."""

    architecture: ClassVar[str]
    # Batches of sentences of about one length hold less padding, and so train faster than shuffled ones.
    batches_by_length: ClassVar[bool] = False

    train: str | None = setting(
        "Table of sentences and labels. By default the bundled sample.", None, shapes_result=False
    )
    valid: str | None = setting(
        "Table to stop and calibrate on. By default rows are held out of --train.", None, shapes_result=False
    )
    test: str | None = setting("Table to score the finished model on.", None, shapes_result=False)
    labels: str | None = setting("Names of the labels 0, 1, 2..., a line each.", None, shapes_result=False)
    label_column: str | None = setting("The column that holds the label: a name, or 1, 2...", None)
    vectors: str | None = setting(
        "Word vectors: a file, or a name such as glove.6B.50d. By default the starter vectors.",
        None,
        shapes_result=False,
    )
    max_vocab: int | None = setting("Read only this many words of --vectors.", None, at_least=1)

    epochs: int = setting("Most passes over the training rows.", 50, at_least=1, shapes_result=False)
    patience: int = setting(
        "Stop after this many epochs with no better validation loss; 0 never stops.", 0, at_least=0
    )
    batch_size: int | None = setting(
        "Sentences in a step. hybrid picks 32 to 128 by the rows.", 32, at_least=1
    )
    learning_rate: float = setting("Adam's step size.", 0.001, above=0)
    lstm_units: int = setting("Width of an LSTM.", 128, at_least=1, at_most=4096)
    dropout: float = setting("Share of an LSTM's outputs dropped in training.", 0.5, at_least=0, at_most=0.95)
    max_length: int = setting("Tokens of a sentence that are looked up.", 64, at_least=1, at_most=2000)
    fine_tune: bool = setting("Train the word vectors too.", False)
    optimize: Literal["auto", "accuracy", "macro-f1"] = setting(
        "macro-f1 corrects for class priors; auto picks it when classes are far from even.", "auto"
    )

    export_dir: str | None = setting(
        "Folder of numbered versions. By default $AIP_MODEL_DIR, or else saved_models/emojify.",
        None,
        shapes_result=False,
    )
    quantize: bool = setting("Export the word and n-gram tables in 8 bits.", False, shapes_result=False)
    export_vocab: int | None = setting(
        "Export only this many of the commonest words (never under 1,000), and the training words.",
        None,
        at_least=0,
        shapes_result=False,
    )


@dataclass(frozen=True, kw_only=True)
class HybridConfig(ClassifyConfig):
    """An LSTM, pooled word vectors and hashed n-grams, mixed by their held-out scores."""

    architecture: ClassVar[str] = "hybrid"
    batches_by_length: ClassVar[bool] = True

    epochs: int = 30
    patience: int = 3
    batch_size: int | None = None
    learning_rate: float = 0.004
    dropout: float = 0.3
    word_ngrams: int = setting("Longest run of words that is hashed.", 2, at_least=1, at_most=4)
    char_ngrams: int = setting("Longest run of characters that is hashed.", 5, at_least=2, at_most=8)
    max_ngrams: int = setting("How many of the commonest n-grams get weights.", 160_000, at_least=1)
    ngram_l2: float | None = setting(
        "L2 penalty of the n-gram head. By default it is chosen on validation rows.", None, above=0
    )
    pooled_l2: float | None = setting(
        "L2 penalty of the pooled head. By default it is chosen on validation rows.", None, above=0
    )


@dataclass(frozen=True, kw_only=True)
class ClassicConfig(ClassifyConfig):
    """Two LSTMs on frozen word vectors."""

    architecture: ClassVar[str] = "classic"


ARCHITECTURES: dict[str, type[ClassifyConfig]] = {"hybrid": HybridConfig, "classic": ClassicConfig}


@dataclass(frozen=True, kw_only=True)
class EvaluateConfig(Config):
    """An export, and the table to score it on."""

    export_dir: str = setting("A folder of versions, or one version.", "saved_models/emojify")
    test: str = setting("Table of sentences and labels.")
    labels: str | None = setting("Names of the labels 0, 1, 2..., a line each.", None)
    text_column: str | None = setting("The column that holds the text: a name, or 1, 2...", None)
    label_column: str | None = setting("The column that holds the label: a name, or 1, 2...", None)
    encoding: str = setting("Encoding of the text files.", "utf-8")
