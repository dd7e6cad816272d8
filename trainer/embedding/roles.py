"""This process's part in the cluster that TF_CONFIG describes. It needs no TensorFlow."""

import json
import os
from dataclasses import dataclass

from preprocessing.errors import UserError

_TRAINING_TASKS = ("chief", "master", "worker")  # The first that the cluster has is its chief.
_IDLE_TASKS = ("evaluator", "ps")


@dataclass(frozen=True)
class Role:
    """`workers` are the addresses of all that train, and `index` is this one's place, or None if it idles."""

    workers: tuple[str, ...] = ()
    index: int | None = 0

    @classmethod
    def from_tf_config(cls) -> "Role":
        try:
            described = json.loads(os.environ.get("TF_CONFIG") or "{}")
            cluster, task = described.get("cluster", {}), described.get("task", {})
            workers = {
                (kind, index): address
                for kind in _TRAINING_TASKS
                for index, address in enumerate(cluster.get(kind, ()))
            }
            if task.get("type") in _IDLE_TASKS:
                return cls(tuple(workers.values()), None)
            if len(workers) < 2:
                return cls()
            return cls(tuple(workers.values()), list(workers).index((task.get("type"), int(task["index"]))))
        except (ValueError, TypeError, AttributeError, KeyError):
            raise UserError(
                "TF_CONFIG is not valid. It must be JSON with a cluster, and with a task whose type and "
                "index are in that cluster."
            ) from None


def is_chief() -> bool:
    """Whether this is the one process of its cluster that writes results. A process alone is."""
    return Role.from_tf_config().index == 0
