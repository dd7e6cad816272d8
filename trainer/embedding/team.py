"""The workers that TF_CONFIG names, and the collective ops between them."""

import hashlib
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
from trainer.embedding.roles import Role


@dataclass(frozen=True)
class Team:
    """One worker's view of them all. Without a strategy it is alone, and a sum is its own value."""

    share: Share
    strategy: tf.distribute.Strategy | None = None

    @property
    def is_chief(self) -> bool:
        return self.share.worker == 0

    def job_dir(self, of_chief: str | None) -> str | None:
        """Only the chief writes to the job folder. The others keep their spill files in the user's cache."""
        if self.is_chief:
            return of_chief
        key = hashlib.sha256(f"{of_chief} {self.share}".encode()).hexdigest()[:16]
        return str(cache_folder() / "workers" / key)

    def add_up(self, value: tf.Tensor) -> tf.Tensor:
        """The sum of every worker's tensor. All must ask for their sums in the same order."""
        return self.strategy.reduce("SUM", value, axis=None) if self.strategy else value

    def sum(self, value: ArrayLike) -> NDArray[Any]:
        with self.naming_a_lost_worker():
            return np.asarray(self.add_up(tf.convert_to_tensor(value)))

    def from_chief(self, value: ArrayLike) -> NDArray[Any]:
        """The chief's value."""
        return self.sum(np.asarray(value) if self.is_chief else np.zeros_like(value))

    def require_agreement(self, job: object) -> None:
        mark = int.from_bytes(hashlib.sha256(repr(job).encode()).digest()[:6])
        if self.sum(np.int64(mark != self.from_chief(np.int64(mark)))):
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


ALONE = Team(Share())


@cache
def join_team(role: Role | None = None) -> Team:
    """Wait for the other workers, if there are any. It must come before any other TensorFlow op."""
    role = role or Role.from_tf_config()
    if role.index is None or not role.workers:
        return ALONE
    # TensorFlow's strategy refuses a master and waits for parameter servers, so it is told only of workers.
    cluster = tf.train.ClusterSpec({"worker": list(role.workers)})
    resolver = tf.distribute.cluster_resolver.SimpleClusterResolver(
        cluster, task_type="worker", task_id=role.index, rpc_layer="grpc"
    )
    with Team.naming_a_lost_worker():
        return Team(Share(role.index, len(role.workers)), tf.distribute.MultiWorkerMirroredStrategy(resolver))
