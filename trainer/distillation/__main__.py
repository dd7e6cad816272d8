"""Makes the starter vectors: `python -m trainer.distillation PROSE COMMENTS HELD_OUT...`."""

from pathlib import Path

import cyclopts
from xopen import xopen

from preprocessing.tables import read_texts
from preprocessing.text.emoji_list import EmojiList
from preprocessing.vectors import read_vectors, write_vectors
from trainer.classifier import chat
from trainer.data import STARTER_VECTORS
from trainer.data.versions import FIRST_STARTER_VECTORS
from trainer.distillation.fitting import distil, rounded
from trainer.distillation.lessons import chat_sentences, gather_lessons
from trainer.encoders.errors import ENGLISH
from trainer.encoders.pretrained import Pretrained


def main(prose: Path, comments: Path, *held_out: Path, output: Path = STARTER_VECTORS) -> None:
    """Learn from `prose`, a paragraph a line, the bundled messages, and `comments` that are not held out."""
    skipgram = read_vectors(FIRST_STARTER_VECTORS).normalized()
    everyday = [*read_texts(comments), *chat.message_table(EmojiList.installed()).texts]
    sentences = chat_sentences(everyday, [text for path in held_out for text in read_texts(path)])
    with xopen(prose, encoding="utf-8") as paragraphs:
        lessons = gather_lessons(skipgram.words, paragraphs, sentences, chat.keywords())
    write_vectors(rounded(distil(lessons, Pretrained.find(ENGLISH), skipgram)), output)


if __name__ == "__main__":
    cyclopts.run(main)
