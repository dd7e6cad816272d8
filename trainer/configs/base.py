"""The settings that every training stage has."""

from dataclasses import dataclass
from typing import Literal

from preprocessing.settings import path_setting, setting
from preprocessing.tables.options import TableOptions
from preprocessing.text.rules import TOKENIZER_VERSION, Tokenizer


@dataclass(frozen=True, kw_only=True)
class StageConfig(TableOptions):
    job_dir: str | None = path_setting(
        "Folder for logs, checkpoints and the model; name it again to resume. By default jobs/TIMESTAMP.",
        use="job",
    )
    seed: int = setting("Seed of every random choice.", 0, at_least=0, at_most=2**31 - 1)
    tokenizer: Literal["standard", "whitespace"] = setting(
        "standard lower-cases and parts punctuation; whitespace only splits.", "standard"
    )
    tokenizer_version: int = setting(
        "The version of the tokeniser's rules. A job keeps the one that it began with.",
        TOKENIZER_VERSION,
        at_least=1,
        at_most=TOKENIZER_VERSION,
        shapes_result=False,
        has_flag=False,
    )

    @property
    def tokenizer_rules(self) -> Tokenizer:
        return Tokenizer(self.tokenizer, self.tokenizer_version)
