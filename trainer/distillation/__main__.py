"""Makes the starter vectors: `python -m trainer.distillation PROSE CHAT HELD_OUT...`."""

from pathlib import Path

import cyclopts
from xopen import xopen

from preprocessing.tables import read_texts
from preprocessing.vectors import read_vectors, write_vectors
from trainer.data import STARTER_VECTORS
from trainer.data.versions import FIRST_STARTER_VECTORS
from trainer.distillation.fitting import distil, rounded
from trainer.distillation.lessons import chat_sentences, gather_lessons
from trainer.encoders.errors import ENGLISH
from trainer.encoders.pretrained import Pretrained


def main(prose: Path, chat: Path, *held_out: Path, output: Path = STARTER_VECTORS) -> None:
    """Learn from `prose`, a paragraph a line, and from the rows of `chat` that no `held_out` table has."""
    skipgram = read_vectors(FIRST_STARTER_VECTORS).normalized()
    sentences = chat_sentences(read_texts(chat), [text for path in held_out for text in read_texts(path)])
    with xopen(prose, encoding="utf-8") as paragraphs:
        lessons = gather_lessons(skipgram.words, paragraphs, sentences)
    write_vectors(rounded(distil(lessons, Pretrained.find(ENGLISH), skipgram)), output)


if __name__ == "__main__":
    cyclopts.run(main)
