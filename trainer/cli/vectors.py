"""The commands that look at vectors. None of them imports TensorFlow."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from preprocessing.console import stderr, stdout
from trainer.cli.app import app

if TYPE_CHECKING:
    from preprocessing.vectors import WordVectors

Top = Annotated[int, Parameter(help="How many words to show.")]


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class VectorFile:
    vectors: Annotated[str, Parameter(help="A file of vectors, or glove.6B.50d (also 100d, 200d, 300d).")]
    max_vocab: Annotated[int | None, Parameter(help="Read only this many words, from the first.")] = None
    encoding: Annotated[str, Parameter(help="Encoding of the file's words.")] = "utf-8"

    def read(self) -> "WordVectors":
        from preprocessing.vectors import read_vectors

        return read_vectors(self.vectors, max_vocab=self.max_vocab, encoding=self.encoding)


@app.command
def neighbors(
    word: Annotated[list[str], Parameter(help="One or more words.")],
    /,
    *,
    file: VectorFile,
    top: Top = 10,
    plot: Annotated[str | None, Parameter(help="Also draw the words, to a .png, .svg or .pdf file.")] = None,
) -> None:
    """Show the words nearest to each word, with their cosines."""
    from preprocessing.vectors import plot_neighbors

    vectors = file.read()
    answers = {asked: vectors.neighbors(asked, top) for asked in word}
    for asked, nearest in answers.items():
        _show(asked, nearest)
    if plot:
        plot_neighbors(vectors, word, plot, top)
        stderr.print(f"Drew {plot}")


@app.command
def similarity(a: str, b: str, /, *, file: VectorFile) -> None:
    """Show the cosine between the vectors of words A and B."""
    stdout.print(f"{file.read().similarity(a, b):.4f}")


@app.command
def analogy(a: str, b: str, c: str, /, *, file: VectorFile, top: Top = 5) -> None:
    """Answer: A is to B as C is to what? For example: man king woman."""
    _show(f"{a} is to {b} as {c} is to", file.read().analogy(a, b, c, top))


@app.command
def convert(
    *,
    file: VectorFile,
    output: Annotated[str, Parameter(help=".bin is word2vec binary, .vec word2vec text, .txt GloVe text.")],
) -> None:
    """Write vectors in another format, as UTF-8. Add .gz, .bz2 or .xz to the name to compress them."""
    from preprocessing.vectors import check_output_name, write_vectors

    check_output_name(output)
    vectors = file.read()
    write_vectors(vectors, output)
    stdout.print(f"Wrote {len(vectors):,} words of {vectors.dim} dimensions to {output}")


def _show(title: str, nearest: list[tuple[str, float]]) -> None:
    stdout.print(title, style="bold")
    for word, cosine in nearest:
        # A word from a file may be invisible, or hold a terminal's control codes.
        stdout.print(f"  {cosine:7.4f}  {word if word.isprintable() else repr(word)}")
