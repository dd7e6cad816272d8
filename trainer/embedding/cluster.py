"""The workers that TF_CONFIG names, and the collective ops between them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike, NDArray

from preprocessing.corpus.share import Share
from preprocessing.errors import UserError, named
from trainer.embedding.roles import Role
from trainer.embedding.team import Team


@dataclass(frozen=True)
class Cluster(Team):
    strategy: tf.distribute.Strategy

    def sum(self, value: ArrayLike) -> NDArray[Any]:
        with _naming_a_lost_worker():
            return np.asarray(memoryview(self.strategy.reduce("SUM", tf.convert_to_tensor(value), axis=None)))


@cache
def join_cluster(role: Role) -> Cluster:
    """Wait for the other workers. It must come before any other TensorFlow op."""
    # TensorFlow's strategy refuses a master and waits for parameter servers, so it is told only of workers.
    cluster = tf.train.ClusterSpec({"worker": list(role.workers)})
    resolver = tf.distribute.cluster_resolver.SimpleClusterResolver(
        cluster, task_type="worker", task_id=role.index, rpc_layer="grpc"
    )
    with _naming_a_lost_worker():
        strategy = tf.distribute.MultiWorkerMirroredStrategy(resolver)
    return Cluster(Share(role.index or 0, len(role.workers)), strategy)


@contextmanager
def _naming_a_lost_worker() -> Iterator[None]:
    try:
        yield
    except tf.errors.OpError as error:
        raise UserError(
            "Another worker has stopped or cannot be reached. "
            f"Start them all again with the same {named('job_dir')}, and they go on from the last checkpoint."
        ) from error
