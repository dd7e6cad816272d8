"""A Pusher that adds versions as every other export does.

TFX's own numbers them by the clock and copies them in place, where a server may find half of one.
"""

from typing import Any

from google.protobuf import json_format
from tfx import v1 as tfx
from tfx.components.pusher.executor import Executor
from tfx.dsl.components.base.executor_spec import ExecutorClassSpec
from tfx.utils.io_utils import copy_dir

from preprocessing.files.transfer import download, reporting_failure
from serving.versions import draft_version, publish

__all__ = ["Pusher"]


class NextVersionExecutor(Executor):
    def Do(  # noqa: N802
        self, input_dict: dict[str, Any], output_dict: dict[str, Any], exec_properties: dict[str, Any]
    ) -> None:
        [pushed] = output_dict["pushed_model"]
        if not self.CheckBlessing(input_dict):
            self._MarkNotPushed(pushed)
            return
        model = self.GetModelPath(input_dict)
        destination = json_format.Parse(exec_properties["push_destination"], tfx.proto.PushDestination())
        export_dir = destination.filesystem.base_directory
        with reporting_failure(f"push to {export_dir}"), draft_version(export_dir) as draft:
            copy_dir(model, pushed.uri)
            download(model, draft)
            version = publish(draft, export_dir)
        self._MarkPushed(pushed, version, version.rpartition("/")[2])


class Pusher(tfx.components.Pusher):
    """Makes a blessed model the next version under `push_destination`, whole or not at all."""

    EXECUTOR_SPEC = ExecutorClassSpec(NextVersionExecutor)
