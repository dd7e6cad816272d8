"""Describes what the product offers its callers, as trees in which an addition only adds leaves.

As a script it writes surface.json from the release. See README.md.
"""

import ast
import inspect
import json
import os
import re
import subprocess
import sys
import time
from contextlib import chdir, contextmanager
from dataclasses import fields, is_dataclass, replace
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import httpx
import keras
import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

import trainer
from serving.saved_model import ExportedModel

from .driving import require_release, run_module, unpack

SURFACE = Path(__file__).with_name("surface.json")

# Every name in the `__all__` of these is public.
MODULES = [
    "trainer",
    "trainer.models.cbow",
    "trainer.models.classic",
    "trainer.models.glove",
    "trainer.models.hybrid",
    "trainer.models.skipgram",
    "trainer.models.softmax",
    "preprocessing.tables",
    "preprocessing.tokenizer",
    "preprocessing.vectors",
    "serving.client",
    "serving.saved_model",
]
NAMES = [
    "preprocessing.corpus.vocabulary.Vocabulary",
    "preprocessing.embedding_layers.frozen_embedding",
    "preprocessing.errors.UserError",
    "trainer.configs.pipeline.PipelineConfig",  # The pipeline's functions take one.
]
# These import TFX, so their source is read.
PIPELINE_NAMES = [
    "trainer.pipeline.definition.create_pipeline",
    "trainer.pipeline.metrics.eval_config",
    "trainer.pipeline.runners.PipelineResult",
    "trainer.pipeline.runners.compile_pipeline",
    "trainer.pipeline.runners.run_pipeline",
    "trainer.pipeline.training.run_fn",
    "trainer.pipeline.training.tuner_fn",
]
# No page names these methods. They join a Keras model to its base class, its engine or its heads.
HOOKS = {
    *("add_state", "add_table", "check_ids", "count_examples", "kernel_step", "tensor_step"),
    *("input_vectors", "inputs_present", "output_order", "rows", "set_rows", "tables"),
    *("head_logits", "make_reader", "pooled_vectors", "summarize"),
}

MODEL_PATHS = ["/v1/models/emojify", "/v1/models/emojify/versions/1"]
PREDICT_BODIES = [
    {"instances": ["pizza"]},
    {"instances": [{"text": "pizza"}]},
    {"instances": [{"b64": "cGl6emE="}]},
    {"inputs": ["pizza"]},
    {"inputs": {"text": ["pizza"]}},
    {"signature_name": "embed", "instances": ["pizza"]},
    {"signature_name": "probabilities", "inputs": ["pizza"]},
    {},
]
METRICS_PATH = "/monitoring/prometheus/metrics"


def breaks(released, today, path=""):
    """Yields each leaf that is gone or changed. Only a list under `required` must not grow."""
    if not isinstance(released, dict) or not isinstance(today, dict):
        if released != today:
            yield f"{path} was {released!r} and is {today!r}"
        return
    for key, value in released.items():
        if key not in today:
            yield f"{path}/{key} is gone"
        elif key == "required":
            yield from (f"{path} requires {name}" for name in today[key] if name not in value)
        else:
            yield from breaks(value, today[key], f"{path}/{key}")


def python_names():
    found = {name: _describe(_imported(name)) for name in NAMES}
    for module in map(import_module, MODULES):
        found |= {f"{module.__name__}.{name}": _describe(getattr(module, name)) for name in module.__all__}
    return found | {name: _describe_source(*name.rsplit(".", 1)) for name in PIPELINE_NAMES}


def _imported(path):
    module, name = path.rsplit(".", 1)
    return getattr(import_module(module), name)


def _is_ours(kind):
    return kind.__module__.partition(".")[0] in ("preprocessing", "serving", "trainer")


def _describe(value):
    if not inspect.isclass(value):
        return describe_call(inspect.signature(value).parameters.values()) if callable(value) else value
    is_model = value.__module__.startswith("trainer.models")
    names = {name for base in filter(_is_ours, value.__mro__) for name in vars(base) if _is_public(name)}
    if is_model:
        names -= {*HOOKS, *dir(keras.Model)}
    members = {}
    for name in names:
        if callable(member := getattr(value, name)):
            members[name] = _describe(member)
        elif hasattr(member, "__get__"):  # A property.
            members[name] = {}
    # A later release may train with other defaults.
    holds_defaults = not is_model and not value.__name__.endswith("Config")
    return {
        **describe_call(_constructor_parameters(value), holds_defaults),
        "members": members,
        "fields": {field.name: {} for field in fields(value)} if is_dataclass(value) else {},
        "is a": {base.__name__: {} for base in value.__mro__ if base.__name__ in _PROMISED_BASES},
    }


_PROMISED_BASES = ("Model", "UserError", "ValueError", "tuple")
_PROTOCOLS = ("__contains__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__")


def _is_public(name):
    return not name.startswith("_") or name in _PROTOCOLS


def _constructor_parameters(kind):
    """With those that `**kwargs` hands on to our own base classes."""
    if issubclass(kind, Exception) and not inspect.isfunction(kind.__init__):
        return []
    found = dict(inspect.signature(kind).parameters)
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in found.values()):
        for base in filter(_is_ours, kind.__mro__[1:]):
            if base.__name__ == "SentenceClassifier":  # Its subclasses give all of its arguments themselves.
                continue
            for name, parameter in inspect.signature(base).parameters.items():
                if parameter.kind is not parameter.VAR_KEYWORD:
                    found.setdefault(name, parameter.replace(kind=parameter.KEYWORD_ONLY))
    return found.values()


def describe_call(parameters, holds_defaults=True):
    """The ways in which each argument may be given, and those that must be."""
    arguments, required = {}, []
    for position, parameter in enumerate(parameters):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            arguments["*" if parameter.kind is parameter.VAR_POSITIONAL else "**"] = {}
            continue
        ways = arguments[parameter.name] = {}
        if parameter.kind is not parameter.KEYWORD_ONLY:
            ways["position"] = position
        if parameter.kind is not parameter.POSITIONAL_ONLY:
            ways["by name"] = True
        if parameter.default is parameter.empty:
            required.append(parameter.name)
        elif holds_defaults and isinstance(parameter.default, str | int | float | None):
            ways["default"] = parameter.default
    return {"arguments": arguments, "required": required}


def _describe_source(module, name):
    """A function's arguments or a dataclass's fields, followed through `from ... import`."""
    for node in ast.parse(Path(find_spec(module).origin).read_bytes()).body:
        if isinstance(node, ast.ImportFrom):
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    return _describe_source(node.module, alias.name)
        elif isinstance(node, ast.ClassDef) and node.name == name:
            return {"fields": {line.target.id: {} for line in node.body if isinstance(line, ast.AnnAssign)}}
        elif isinstance(node, ast.FunctionDef) and node.name == name:
            return describe_call(_source_parameters(node.args))
    return None


def _source_parameters(arguments):
    def parameter(argument, kind, default):
        value = default.value if isinstance(default, ast.Constant) else ...
        return inspect.Parameter(argument.arg, kind, default=value if default else inspect.Parameter.empty)

    kinds = inspect.Parameter
    positional = [(argument, kinds.POSITIONAL_ONLY) for argument in arguments.posonlyargs]
    positional += [(argument, kinds.POSITIONAL_OR_KEYWORD) for argument in arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + arguments.defaults
    for (argument, kind), default in zip(positional, defaults, strict=True):
        yield parameter(argument, kind, default)
    for argument, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield parameter(argument, kinds.KEYWORD_ONLY, default)


def commands():
    return {"emojify": _describe_command("trainer.task", ""), "serving": _describe_command("serving", "")}


def _describe_command(module, command):
    """Reads the first column of --help, so that a flag which only a description mentions does not count."""
    with mock.patch.dict(os.environ, COLUMNS="1000"):
        text = re.sub(r"\x1b\[[\d;]*m", "", run_module(module, f"{command} --help"))
    found = {"commands": {}, "flags": {}, "arguments": {}, "required": []}
    for title, panel in re.findall(r"╭─ (.+?) ─+╮\n(.*?)╰", text, re.DOTALL):
        for star, usage, description in re.findall(r"^│ (\*?) *(\S+(?: \S+)*)(.*)│$", panel, re.MULTILINE):
            if names := re.findall(r"(?<![\w-])--?[a-z][\w-]*", usage):
                choices = re.search(r"\[choices: (.*?)\]", description)
                ways = {"takes a value": bool(re.search(r" [A-Z]", usage))}
                ways |= {"takes several": True} if usage.endswith("...") else {}
                ways |= {"choices": {choice: {} for choice in choices[1].split(", ")}} if choices else {}
                found["flags"] |= dict.fromkeys(names, ways)
            elif title == "Commands":
                found["commands"][usage] = _describe_command(module, f"{command} {usage}")
            else:
                names = [f"argument {len(found['arguments']) + 1}"]
                found["arguments"][names[0]] = {}
            found["required"] += names[:1] if star else []
    return found


def results():
    """Trains in the current folder, which holds the fixtures, to see what new results and exports have."""
    embedding = trainer.GloveConfig(corpus="inputs/corpus.txt", dim=8, epochs=1, threads=1, job_dir="new")
    judge, search = trainer.JudgeConfig(pairs="inputs/pairs.txt"), trainer.SearchConfig(max_trials=1)
    tuned = trainer.tune_embed(embedding, judge, search)
    tables = {name: f"inputs/{name}.csv" for name in ("train", "valid", "test")}
    config = trainer.HybridConfig(**tables, vectors="inputs/vectors.vec", lstm_units=8, epochs=1)
    classified = trainer.classify(replace(config, job_dir="new", export_dir="new/export"))
    report = trainer.evaluate(trainer.EvaluateConfig(export_dir=classified.export_path, test=tables["test"]))
    with ExportedModel(classified.export_path) as model:
        return {
            "embed": _attributes(tuned.trained) | {"metrics": _keys(tuned.trained.metrics)},
            "vectors": _attributes(tuned.trained.vectors),
            "tune": _attributes(tuned) | {"findings": _attributes(tuned.findings)},
            "trial": _keys(field.name for field in fields(tuned.findings.trials[0])),
            "classify": _attributes(classified) | {"metrics": _keys(classified.metrics)},
            "evaluate": _keys(report),
            "ExportedModel": _attributes(model),
            "card": _keys(model.card) | {"versions": _keys(model.card["versions"])},
            "signatures": _signatures(classified.export_path),
        }


def _attributes(value):
    return {name: {} for name in dir(value) if not name.startswith("_")}


def _keys(names):
    return {name: {} for name in names}


def _signatures(export):
    def tensor(name, info):
        shape = tf.TensorShape(info.tensor_shape).as_list()
        if name == "embedding":  # Its width follows the heads, but is fixed for each export.
            shape[1] = shape[1] and "width"
        return {"dtype": tf.as_dtype(info.dtype).name, "shape": shape}

    graph = SavedModel.FromString(Path(export, "saved_model.pb").read_bytes()).meta_graphs[0]
    return {
        name: {
            "required": sorted(signature.inputs),
            "inputs": {key: tensor(key, info) for key, info in signature.inputs.items()},
            "outputs": {key: tensor(key, info) for key, info in signature.outputs.items()},
        }
        for name, signature in graph.signature_def.items()
        if not name.startswith("__")
    }


def routes():
    """Asks a real server, which serves one of the fixtures in the current folder."""
    found = {}
    with _server("exports/hybrid") as http:
        for model in MODEL_PATHS:
            for body in PREDICT_BODIES:
                found[f"POST {model}:predict {json.dumps(body)}"] = http.post(f"{model}:predict", json=body)
            found |= {f"GET {path}": http.get(path) for path in (model, f"{model}/metadata")}
        others = ("/", "/page.css", "/page.js", "/v1/models/another", METRICS_PATH)
        found |= {f"GET {path}": http.get(path) for path in others}
    metrics = re.findall(
        r"^# TYPE ((?::tensorflow|emojify)\S+) (\w+)", found[f"GET {METRICS_PATH}"].text, re.M
    )
    own = {name: kind for name, kind in metrics if not name.endswith("_created")}
    return {request: _describe_reply(reply) for request, reply in found.items()} | {"metrics": own}


def _describe_reply(reply):
    kind = reply.headers["content-type"].partition(";")[0]
    body = _outline(reply.json()) if kind == "application/json" else {}
    return {"status": reply.status_code, "type": kind, "body": body}


def _outline(value):
    if isinstance(value, dict):
        return {key: _outline(item) for key, item in value.items()}
    if isinstance(value, list):
        return {"list of": _outline(value[0])} if value else {}
    return type(value).__name__


@contextmanager
def _server(base_path):
    command = [sys.executable, "-m", "serving", "--model_base_path", base_path, "--rest_api_port=0"]
    environment = os.environ | {"PYTHONPATH": str(Path(trainer.__file__).parents[1])}
    path, deadline = Path("server.log"), time.monotonic() + 300
    with path.open("wb") as log, subprocess.Popen(command, stdout=log, stderr=log, env=environment) as server:
        try:
            while not (address := re.search(rb"(http://127\.0\.0\.1:\d+)\D", path.read_bytes())):
                assert server.poll() is None and time.monotonic() < deadline, path.read_text("utf-8")
                time.sleep(0.1)
            with httpx.Client(base_url=address[1].decode(), timeout=60, trust_env=False) as http:
                yield http
        finally:
            server.kill()


PARTS = {"python": python_names, "commands": commands, "results": results, "routes": routes}


def main():
    require_release()
    with TemporaryDirectory() as scratch, chdir(unpack(scratch)):
        surface = {name: describe() for name, describe in PARTS.items()}
    SURFACE.write_text(json.dumps(surface, indent=1, sort_keys=True, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main()
