"""Which task a config asks for."""

from collections.abc import Sequence

from trainer.classifier.tasks.base import Task
from trainer.classifier.tasks.multi_label import MultiLabel
from trainer.classifier.tasks.single_label import SingleLabel


def task_for(
    labels: Sequence[str], multi_label: bool, separator: str, has_out_of_scope_rows: bool = False
) -> Task:
    return (MultiLabel if multi_label else SingleLabel)(labels, has_out_of_scope_rows, separator)
