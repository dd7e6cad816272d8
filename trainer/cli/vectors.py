"""The commands that look at vectors. They import TensorFlow only to reach gs://."""

from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from preprocessing.console import stderr, stdout
from preprocessing.escaping import for_terminal, for_word_list
from preprocessing.files.staging import local_files
from preprocessing.flags import config_from, flags_of, takes
from trainer.cli.app import app
from trainer.configs.vectors import AnalogyConfig, ConvertConfig, NeighborsConfig, VectorFileConfig

if TYPE_CHECKING:
    from preprocessing.vectors import WordVectors

_GROUP = "Vectors"


def read(local: VectorFileConfig, *asked: str) -> "WordVectors":
    from preprocessing.vectors import SubwordVectors, read_vectors

    vectors = read_vectors(local.vectors, max_vocab=local.max_vocab, encoding=local.encoding)
    unknown = [repr(word[:60]) for word in dict.fromkeys(asked) if not vectors.has_row(word)]
    if unknown and isinstance(vectors, SubwordVectors):
        stderr.print(
            for_terminal(f"Not whole words of the model, so made from n-grams: {', '.join(unknown)}")
        )
    return vectors


@app.command
@takes(flags_of(NeighborsConfig, _GROUP))
def neighbors(word: Annotated[list[str], Parameter(help="One or more words.")], /, **given: Any) -> None:
    """Show the words nearest to each word, or to a sum of words, with their cosines."""
    from preprocessing.vectors.plot import plot_groups
    from preprocessing.vectors.word_vectors import known_words

    config = config_from(NeighborsConfig, given)
    with local_files(config) as local:
        vectors = read(local, *word, *config.plus, *config.minus)
        if config.plus or config.minus:
            sums = [([*word, *config.plus], list(config.minus))]
        else:
            sums = [([asked], []) for asked in dict.fromkeys(known_words(vectors, word))]
        queries = []
        for added, subtracted in sums:
            nearest = vectors.most_similar(added, subtracted, config.top)
            _show(" - ".join([" + ".join(added), *subtracted]), nearest)
            queries.append((added + subtracted, nearest))
        if local.plot:
            plot_groups(vectors, queries, local.plot)
    if config.plot:
        stderr.print(f"Drew {config.plot}")


@app.command
@takes(flags_of(VectorFileConfig, _GROUP))
def similarity(a: str, b: str, /, **given: Any) -> None:
    """Show the cosine between the vectors of words A and B."""
    with local_files(config_from(VectorFileConfig, given)) as local:
        stdout.print(f"{read(local, a, b).similarity(a, b):.4f}")


@app.command
@takes(flags_of(AnalogyConfig, _GROUP))
def analogy(a: str, b: str, c: str, /, **given: Any) -> None:
    """Answer: A is to B as C is to what? For example: man king woman."""
    with local_files(config_from(AnalogyConfig, given)) as local:
        _show(f"{a} is to {b} as {c} is to", read(local, a, b, c).analogy(a, b, c, local.top))


@app.command
@takes(flags_of(VectorFileConfig, _GROUP))
def odd_one_out(word: Annotated[list[str], Parameter(help="Three or more words.")], /, **given: Any) -> None:
    """Show the word that fits the others least. For example: breakfast lunch guitar dinner."""
    with local_files(config_from(VectorFileConfig, given)) as local:
        stdout.print(for_terminal(read(local, *word).odd_one_out(word)))


@app.command
@takes(flags_of(ConvertConfig, _GROUP))
def convert(**given: Any) -> None:
    """Write vectors in another format, as UTF-8. Add .gz, .bz2, .xz or .zst to the name to compress."""
    from preprocessing.vectors import check_output_name, write_vectors

    config = config_from(ConvertConfig, given)
    check_output_name(config.output)
    with local_files(config) as local:
        vectors = read(local)
        write_vectors(vectors, local.output)
    stdout.print(f"Wrote {len(vectors):,} words of {vectors.dim} dimensions to {config.output}")


def _show(title: str, nearest: list[tuple[str, float]]) -> None:
    stdout.print(for_terminal(title), style="bold")
    for word, cosine in nearest:
        stdout.print(f"  {cosine:7.4f}  {for_word_list(word)}")
