"""A corpus whose token ids and cells are made once and kept on disk."""

import hashlib
import json
import shutil
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from preprocessing.corpus.cells import Cells, count_cells
from preprocessing.corpus.in_memory import save_texts, saved_chunks
from preprocessing.corpus.sources import find_sources, read_chunks
from preprocessing.corpus.tokens import Tokens, VocabularyLimits, is_scanned, scan, select
from preprocessing.errors import UserError, named
from preprocessing.files.atomic import replacing
from preprocessing.files.digests import digest
from preprocessing.resources import Resources, require_disk
from trainer.configs.embed import EmbedConfig

# Raise this when the spill files' layout changes. Files of another version are made again.
_SPILL_VERSION = 2


class Corpus:
    """Each product lies in a folder named after the settings that shape it, so runs and trials share it."""

    def __init__(
        self, specs: Sequence[str], folder: Path, resources: Resources, texts: Iterable[str] | None = None
    ) -> None:
        self.resources, self._spill, self._is_files = resources, folder / "spill", texts is None
        if texts is not None:
            self.sources = [self._spill / "texts.txt"]
            save_texts(texts, self.sources[0])
            self.digest = digest(self.sources)
        elif specs:
            self.sources = find_sources(specs)
            self.digest = _remembered_digest(self.sources, folder / "corpus.json")
        else:
            raise UserError(f"{named('corpus')} is missing. Name the text to learn from.")

    def tokens(self, config: EmbedConfig, keep_unknown: bool = False) -> Tokens:
        rules, options = config.tokenizer_rules, config.table_options() if self._is_files else {}
        scanned = self._folder("text", self.digest, rules.name, rules.version, options)
        limits = VocabularyLimits(
            config.min_count, config.max_vocab, config.coverage, keep_unknown, config.phrases
        )
        tokens = Tokens(self._folder("tokens", scanned.name, limits))
        if tokens.exists:
            return tokens
        if not is_scanned(scanned):
            scanned.mkdir(parents=True, exist_ok=True)
            require_disk(scanned, sum(path.stat().st_size for path in self.sources), "Reading the corpus")
            with closing(self._chunks(options)) as chunks:  # An error must end the reader's processes too.
                scan(chunks, rules, scanned, self.resources)
        return select(scanned, limits, tokens.folder, self.resources)

    def cells(self, tokens: Tokens, window: int, weighting: str) -> Cells:
        settings = window, weighting
        cells = Cells(self._folder("cells", tokens.folder.name, *settings))
        return cells if cells.exists else count_cells(tokens, *settings, cells.folder, self.resources)

    def refuse_as_output(self, output: Path) -> None:
        if output.exists() and any(map(output.samefile, self.sources)):
            raise UserError(f"{named('output')} {output} would replace the corpus. Name another file.")

    def remove_spill_files(self) -> None:
        shutil.rmtree(self._spill, ignore_errors=True)

    def _chunks(self, options: dict[str, Any]) -> Generator[str, None, None]:
        if self._is_files:
            yield from read_chunks(self.sources, resources=self.resources, **options)
        else:
            yield from saved_chunks(self.sources[0])

    def _folder(self, kind: str, *settings: object) -> Path:
        key = hashlib.sha256(repr((_SPILL_VERSION, settings)).encode()).hexdigest()
        return self._spill / f"{kind}-{key[:16]}"


def _remembered_digest(sources: Sequence[Path], note: Path) -> str:
    """The files' digest. They are read for it only if a name, a size or a time has changed."""
    if stream := next((path for path in sources if not path.is_file()), None):
        raise UserError(f"{stream} is a pipe or a device, which cannot be read twice. Save it to a file.")
    states = [(str(path), path.stat()) for path in sources]
    stamps = [[name, state.st_size, state.st_mtime_ns, state.st_ctime_ns] for name, state in states]
    if note.exists() and (noted := json.loads(note.read_bytes()))["stamps"] == stamps:
        return noted["digest"]
    with replacing(note) as unfinished:
        unfinished.write_text(json.dumps({"stamps": stamps, "digest": (fresh := digest(sources))}))
    return fresh
