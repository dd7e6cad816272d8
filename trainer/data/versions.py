"""Which starter vectors a job uses. Those of the first release stay, for the jobs that began on them."""

from collections.abc import Iterable
from pathlib import Path

from preprocessing.vectors import locate_vectors
from trainer.data import STARTER_VECTORS

FIRST_STARTER_VECTORS = Path(__file__).with_name("skipgram-vectors.vec.xz")
_FIRST_DIGEST = "6d0e697d595c720d9d08d70e5d670add7a9962d78375418563af01ce5e4d276d"


def as_begun(vectors: str | Path, recorded_digests: Iterable[str]) -> Path:
    """The file that `vectors` names or, for the starter vectors, the version that a job has recorded."""
    path = locate_vectors(vectors)
    if _FIRST_DIGEST in recorded_digests and path.samefile(STARTER_VECTORS):
        return FIRST_STARTER_VECTORS
    return path
