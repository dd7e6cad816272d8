"""The tables of an emoji suggester: the bundled set `chat`, a user's raw messages, or both."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from preprocessing.errors import UserError, named
from preprocessing.files.atomic import replacing
from preprocessing.files.digests import digest
from preprocessing.files.formats import check_format
from preprocessing.files.staging import existing
from preprocessing.tables import LabelledTexts
from preprocessing.tables.messages import read_answers, read_messages, restricted
from preprocessing.text.emoji_list import EmojiList
from trainer.classifier import chat
from trainer.classifier.tasks.suggestion import Suggestion
from trainer.configs.classify import ClassifyConfig, is_chat

FORMAT_VERSION = 1
LEAST_USES = 5
_EMOJI_FILE = "emoji.json"
# Beside `chat`, a small log is repeated to count for about this many messages, but no more than five times.
_LOG_WEIGHT, _MOST_REPEATS = 3_000, 5


def emoji_of(job_dir: str | None) -> EmojiList:
    """The list that a job began with, so that it resumes after an upgrade of the `emoji` package."""
    if not (job_dir and (path := Path(job_dir, _EMOJI_FILE)).exists()):
        return EmojiList.installed()
    stored = json.loads(path.read_bytes())
    check_format(stored, FORMAT_VERSION, path)
    return EmojiList(stored["names"])


def keep_emoji(emoji: EmojiList | None, job: Path) -> None:
    if emoji and not (job / _EMOJI_FILE).exists():
        with replacing(job / _EMOJI_FILE) as partial:
            partial.write_text(json.dumps({"format_version": FORMAT_VERSION, "names": emoji.names}))


def read_emoji_tables(
    config: ClassifyConfig, emoji: EmojiList
) -> tuple[dict[str, LabelledTexts], Suggestion, dict[str, str]]:
    """The tables by their settings' names, the task that they set, and the digests of their files."""
    logs = [existing(name, "train") for name in config.train_files if not is_chat(name)]
    log = _joined([read_messages(path, config, emoji) for path in logs])
    uses = Counter(label for labels in log.labels for label in labels)
    if config.uses_chat:
        repeats = min(max(_LOG_WEIGHT // max(len(log), 1), 1), _MOST_REPEATS)
        task = Suggestion(list(emoji.names), popularity=_adapted(chat.popularity(emoji), uses))
        train = _joined([*[log] * repeats, chat.training_table(emoji)])
        tables = {"train": train, "valid": chat.validation_table(emoji)}
    else:
        task = Suggestion(_common(uses, logs))
        tables = {"train": restricted(log, task.labels, ", ".join(map(str, logs)))}
    digests = {"train": digest([*(chat.files() if config.uses_chat else ()), *logs])}
    for name in ("valid", "test"):
        if given := getattr(config, name):
            answers = read_answers(existing(given, name), config, emoji, config.label_column)
            tables[name], digests[name] = restricted(answers, task.labels, given), digest([given])
    return tables, task, digests


def _joined(tables: Sequence[LabelledTexts]) -> LabelledTexts:
    """Each row keeps the number that it has in its own file."""
    return LabelledTexts(
        [text for table in tables for text in table.texts],
        [labels for table in tables for labels in table.labels],
        [row for table in tables for row in table.rows],
    )


def _common(uses: Mapping[str, int], logs: Sequence[Path]) -> list[str]:
    labels = sorted(label for label, count in uses.items() if count >= LEAST_USES)
    if len(labels) < 2:
        raise UserError(
            f"Fewer than two emoji stand in {LEAST_USES} or more messages of {', '.join(map(str, logs))}. "
            f"Give more messages, or add {named('train', 'chat')} to start from the bundled ones."
        )
    return labels


def _adapted(popularity: Mapping[str, float], uses: Counter[str]) -> dict[str, float]:
    """The general shares count as `_LOG_WEIGHT` uses beside those of the log."""
    total = _LOG_WEIGHT + uses.total()
    return {label: (_LOG_WEIGHT * share + uses[label]) / total for label, share in popularity.items()}
