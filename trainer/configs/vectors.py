"""The settings of the commands that look at word vectors."""

from dataclasses import MISSING, dataclass

from preprocessing.settings import Config, path_setting, setting
from preprocessing.tables.options import LabelOptions, TableOptions


@dataclass(frozen=True, kw_only=True)
class VectorFileConfig(Config):
    vectors: str = path_setting(
        "A file of vectors, starter, or glove.6B.50d (also 100d, 200d, 300d).", MISSING
    )
    max_vocab: int | None = setting("Read only this many words, from the first.", None, at_least=1)
    encoding: str = setting("Encoding of the files.", "utf-8")


@dataclass(frozen=True, kw_only=True)
class AnalogyConfig(VectorFileConfig):
    top: int = setting("How many words to show.", 5, at_least=1)


@dataclass(frozen=True, kw_only=True)
class NeighborsConfig(VectorFileConfig):
    top: int = setting("How many words to show.", 10, at_least=1)
    plus: tuple[str, ...] = setting("Words to add. With this or --minus, all the words make one sum.", ())
    minus: tuple[str, ...] = setting("Words to subtract, as in: king --plus woman --minus man.", ())
    plot: str | None = path_setting("Also draw the words, to a .png, .svg or .pdf file.", use="write")


@dataclass(frozen=True, kw_only=True)
class ConvertConfig(VectorFileConfig):
    output: str = path_setting(
        ".bin is word2vec binary, .vec word2vec text, .txt GloVe text, .fasttext.bin a fastText model.",
        MISSING,
        "write",
    )


@dataclass(frozen=True, kw_only=True)
class ScoreVectorsConfig(LabelOptions, TableOptions):
    """Files of vectors, and what to score them on."""

    vectors: tuple[str, ...] | str = path_setting(
        "Files of vectors, starter, or glove.6B.50d (also 100d, 200d, 300d).", MISSING
    )
    max_vocab: int | None = setting("Read only this many words, from the first.", None, at_least=1)
    analogies: tuple[str, ...] = path_setting("Files with four words a line: man king woman queen.", ())
    pairs: tuple[str, ...] = path_setting("Files with two words and a rating a line: cup mug 8.5.", ())
    train: str | None = path_setting("Table of sentences and labels, to cross-validate a regression on.")
    test: str | None = path_setting("Table of sentences and labels to score on.")

    @property
    def vector_files(self) -> tuple[str, ...]:
        return (self.vectors,) if isinstance(self.vectors, str) else tuple(dict.fromkeys(self.vectors))

    @property
    def table(self) -> str | None:
        """The table that the regression learns from."""
        return self.train or self.test

    @property
    def is_comparison(self) -> bool:
        """Whether the scores make a table, and not a line each."""
        return len(self.vector_files) > 1 or self.table is not None
