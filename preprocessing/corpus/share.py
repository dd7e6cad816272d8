"""How an epoch is divided among workers."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Share:
    """The part of each epoch that falls to one of several workers."""

    worker: int = 0
    workers: int = 1

    def of(self, count: int) -> range:
        return range(self.worker, count, self.workers)
