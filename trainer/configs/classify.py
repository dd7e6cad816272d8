"""The settings of the classifier stage."""

from collections.abc import Mapping
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

from preprocessing.errors import UserError, named
from preprocessing.settings import path_setting, setting
from preprocessing.tables.options import LabelOptions, TableOptions
from trainer.configs.base import StageConfig

__all__ = ["ARCHITECTURES", "ClassicConfig", "ClassifyConfig", "EvaluateConfig", "HybridConfig"]

# Each head's class, as text because importing it brings TensorFlow.
HEADS = {
    "lstm": "trainer.classifier.heads.lstm:LstmHead",
    "pooled": "trainer.classifier.heads.pooled:PooledHead",
    "ngrams": "trainer.classifier.heads.ngrams:NgramHead",
    "bag": "trainer.classifier.heads.bag:BagHead",
    "encoder": "trainer.classifier.heads.encoder:EncoderHead",
}

CHAT_NAME = "chat"

SearchSpace = Mapping[str, tuple[Any, ...]]

_LSTM_SPACE: SearchSpace = {
    "learning_rate": (0.0005, 0.001, 0.002, 0.004, 0.008, 0.016),
    "lstm_units": (32, 64, 128, 256),
    "dropout": (0.1, 0.2, 0.3, 0.4, 0.5, 0.6),
    "fine_tune": (False, True),
}
_NGRAM_SPACE: SearchSpace = {
    "word_ngrams": (1, 2, 3),
    "char_ngrams": (3, 4, 5, 6),
    "max_ngrams": (20_000, 40_000, 80_000, 160_000, 320_000),
}
_ENCODER_SPACE: SearchSpace = {
    "encoder_learning_rate": (2e-5, 5e-5, 1e-4, 2e-4),
    "encoder_epochs": (2, 3, 4, 6),
}
_OF_OTHER_LABELS = {"multi_label", "labels", "first_label"}
# Settings that would have no effect without another.
_NEEDS = {
    "fine_tune_encoder": "encoder",
    "encoder_epochs": "fine_tune_encoder",
    "encoder_learning_rate": "fine_tune_encoder",
}


def is_chat(name: object) -> bool:
    """Whether a name stands for the bundled set. The user's own file or folder of that name comes first."""
    return name == CHAT_NAME and not Path(CHAT_NAME).exists()


@dataclass(frozen=True, kw_only=True)
class ClassifyConfig(LabelOptions, StageConfig):
    """What both architectures share."""

    architecture: ClassVar[str]
    # Batches of sentences of about one length hold less padding, and so train faster than shuffled ones.
    batches_by_length: ClassVar[bool] = False

    train: tuple[str, ...] | str | None = path_setting(
        "Table of sentences and labels, or chat for the bundled messages. By default a sample of five emoji."
    )
    emoji_as_labels: bool = setting(
        "--train is raw messages, whose emoji are their labels. Give it several times to add them to chat.",
        False,
    )
    valid: str | None = path_setting(
        "Table to stop and calibrate on. By default rows are held out of --train."
    )
    test: str | None = path_setting("Table to score the finished model on.")
    out_of_scope: str | None = path_setting(
        "Sentences that have none of the labels, for the model to refuse."
    )
    vectors: str | None = path_setting(
        "Word vectors: a file, or a name such as glove.6B.50d. By default starter, the bundled ones."
    )
    max_vocab: int | None = setting("Read only this many words of --vectors.", None, at_least=1)
    finds_phrases: bool = setting(
        "Find the vectors' phrases in a sentence. A job that began without this goes on without it.",
        True,
        unrecorded=False,
        has_flag=False,
    )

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
    min_precision: float | None = setting(
        "Abstain below the score at which this share of the held-out answers is right, such as 0.95.",
        None,
        above=0,
        at_most=1,
        shapes_result=False,
    )

    export_dir: str | None = path_setting(
        "Folder of numbered versions. By default $AIP_MODEL_DIR, or else saved_models/emojify "
        "or saved_models/chat.",
        use="export",
    )
    onnx: str | None = path_setting(
        "Also write the model as this ONNX file, which answers with no TensorFlow.", use="write"
    )
    quantize: bool = setting("Export the word and n-gram tables in 8 bits.", False, shapes_result=False)
    export_vocab: int | None = setting(
        "Export only this many of the commonest words (never under 1,000), and the training words.",
        None,
        at_least=0,
        shapes_result=False,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.train, tuple) and len(self.train) < 2:
            object.__setattr__(self, "train", next(iter(self.train), None))
        if len(self.train_files) > 1 and not self.emoji_as_labels:
            raise UserError(
                f"{named('train')} takes one table, not {' and '.join(map(repr, self.train_files))}. "
                "A name with a space needs quotes. Join several tables or, if they are raw messages, "
                f"give {named('emoji_as_labels')}."
            )
        if self.emoji_as_labels and not self.train:
            raise UserError(
                f"{named('emoji_as_labels')} needs a file of messages. Name it as {named('train')}."
            )
        for name in _OF_OTHER_LABELS & self.changed_settings().keys() if self.suggests_emoji else ():
            raise UserError(
                f"{named(name)} does not apply where the labels are a message's emoji. Leave it out."
            )

    @property
    def train_files(self) -> tuple[str, ...]:
        return (self.train,) if isinstance(self.train, str) else self.train or ()

    @property
    def uses_chat(self) -> bool:
        return any(map(is_chat, self.train_files))

    @property
    def suggests_emoji(self) -> bool:
        return self.emoji_as_labels or self.uses_chat

    @property
    def named_heads(self) -> list[str] | None:
        """The heads that the model must have, or None to try them all."""
        return ["lstm"]

    @property
    def search_space(self) -> SearchSpace:
        return _LSTM_SPACE

    def result_settings(self) -> dict[str, Any]:
        return {"architecture": self.architecture, **super().result_settings()}


@dataclass(frozen=True, kw_only=True)
class HybridConfig(ClassifyConfig):
    """An LSTM, pooled word vectors and hashed n-grams, mixed by their held-out scores."""

    architecture: ClassVar[str] = "hybrid"
    batches_by_length: ClassVar[bool] = True

    heads: str | None = setting(
        f"The heads to keep: some of {','.join(HEADS)}. By default each is tried, and kept if it helps.",
        None,
        unrecorded="lstm,pooled,ngrams",
    )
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
    encoder: str | None = path_setting(
        "Add a head on this pretrained transformer: a folder, or a Hugging Face name such as "
        "sentence-transformers/all-MiniLM-L6-v2."
    )
    fine_tune_encoder: bool = setting(
        "Train the encoder too. It takes minutes, and thousands of rows.", False
    )
    encoder_epochs: int = setting("Most passes of fine-tuning the encoder.", 3, at_least=1)
    encoder_learning_rate: float = setting("Adam's largest step size for the encoder.", 1e-4, above=0)
    teacher: str | None = path_setting(
        "A pretrained transformer, named as for --encoder, that labels --unlabelled for the small model."
    )
    unlabelled: str | None = path_setting("Sentences with no labels, like those of --train, for --teacher.")

    def __post_init__(self) -> None:
        if isinstance(self.heads, list | tuple):
            object.__setattr__(self, "heads", ",".join(map(str, self.heads)))
        super().__post_init__()
        changed = self.changed_settings()
        for name, needed in _NEEDS.items():
            if name in changed and needed not in changed:
                raise UserError(f"{named(name)} needs {named(needed)}. Give both, or neither.")
        if self.teacher and self.encoder:
            raise UserError(
                f"{named('encoder')} puts a transformer in the model, and {named('teacher')} keeps it out. "
                "Give one of them."
            )
        if self.heads is None:
            return
        given = {name.strip() for name in self.heads.split(",")}
        if not given <= HEADS.keys():
            raise UserError(
                f"{named('heads')} must be some of {', '.join(HEADS)}, parted by commas, "
                f"but it is {self.heads!r}."
            )
        if "encoder" in given and not self.encoder:
            raise UserError(f"The encoder head needs a pretrained model. Name one as {named('encoder')}.")
        # In one order, so that a job resumes however they are typed.
        object.__setattr__(self, "heads", ",".join(name for name in HEADS if name in given))

    @property
    def named_heads(self) -> list[str] | None:
        return self.heads.split(",") if self.heads else None

    @property
    def search_space(self) -> SearchSpace:
        heads = self.named_heads or HEADS
        return {
            **(_LSTM_SPACE if "lstm" in heads else {}),
            **(_NGRAM_SPACE if "ngrams" in heads else {}),
            **(_ENCODER_SPACE if self.fine_tune_encoder else {}),
        }


@dataclass(frozen=True, kw_only=True)
class ClassicConfig(ClassifyConfig):
    """Two LSTMs on frozen word vectors."""

    architecture: ClassVar[str] = "classic"

    @property
    def search_space(self) -> SearchSpace:
        return {**_LSTM_SPACE, "batch_size": (16, 32, 64, 128), "patience": (0, 3, 10)}


ARCHITECTURES: dict[str, type[ClassifyConfig]] = {"hybrid": HybridConfig, "classic": ClassicConfig}


@dataclass(frozen=True, kw_only=True)
class EvaluateConfig(LabelOptions, TableOptions):
    """An export, and the table to score it on."""

    export_dir: str | None = path_setting(
        "A folder of versions, or one version. By default $AIP_MODEL_DIR, or else saved_models/emojify.",
        use="work",
    )
    test: str = path_setting("Table of sentences and labels.", MISSING)
