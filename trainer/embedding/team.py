"""The workers that TF_CONFIG names, and the collective ops between them."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike, NDArray

from preprocessing.corpus.batches import Share
from preprocessing.errors import UserError, named
from preprocessing.files.downloads import cache_folder


@dataclass(frozen=True)
class Team:
    """One worker's view of them all. Without a strategy it is alone, and a sum is its own value."""

    share: Share
    strategy: tf.distribute.Strategy | None = None

    @property
    def is_chief(self) -> bool:
        return self.share.worker == 0

    def job_dir(self, chiefs: str | None) -> str | None:
        """Only the chief writes to the job folder. The others keep their spill files in the user's cache."""
        if self.is_chief:
            return chiefs
        key = hashlib.sha256(f"{chiefs} {self.share}".encode()).hexdigest()[:16]
        return str(cache_folder() / "workers" / key)

    def add_up(self, value: tf.Tensor) -> tf.Tensor:
        """The sum of every worker's tensor. All must ask for their sums in the same order."""
        return self.strategy.reduce("SUM", value, axis=None) if self.strategy else value

    def sum(self, value: ArrayLike) -> NDArray[Any]:
        with self.naming_a_lost_worker():
            return np.asarray(self.add_up(tf.convert_to_tensor(value)))

    def chiefs(self, value: ArrayLike) -> NDArray[Any]:
        """The chief's value."""
        return self.sum(np.asarray(value) if self.is_chief else np.zeros_like(value))

    def require_agreement(self, job: object) -> None:
        mark = int.from_bytes(hashlib.sha256(repr(job).encode()).digest()[:6])
        if self.sum(np.int64(mark != self.chiefs(np.int64(mark)))):
            raise UserError("The workers were given different text or settings. Give each the same command.")

    @staticmethod
    @contextmanager
    def naming_a_lost_worker() -> Iterator[None]:
        try:
            yield
        except tf.errors.OpError as error:
            raise UserError(
                "Another worker has stopped or cannot be reached. "
                f"Start them all again with the same {named('job_dir')}, "
                "and they go on from the last finished epoch."
            ) from error


@cache
def join_team() -> Team:
    """Wait for the other workers, if TF_CONFIG names any. It must come before any other TensorFlow op."""
    if not os.environ.get("TF_CONFIG"):
        return Team(Share())
    try:
        resolver = tf.distribute.cluster_resolver.TFConfigClusterResolver()
        cluster = resolver.cluster_spec().as_dict()
        tasks = [(kind, index) for kind in ("chief", "worker") for index in range(len(cluster.get(kind, ())))]
        if len(tasks) < 2:
            return Team(Share())
        share = Share(tasks.index((resolver.task_type, resolver.task_id)), len(tasks))
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError(
            f"TF_CONFIG is not valid: {error}. It must be JSON with the cluster and this worker's task."
        ) from None
    with Team.naming_a_lost_worker():
        return Team(share, tf.distribute.MultiWorkerMirroredStrategy(resolver))
