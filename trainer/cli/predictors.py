"""What can answer `predict`: an export or a light model in this process, or a server."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, fields
from functools import partial
from typing import TYPE_CHECKING

from preprocessing.console import import_tensorflow_quietly
from preprocessing.errors import UserError
from preprocessing.files.addresses import default_export_dir
from serving.client import Answer, Client, LabelPrediction, Prediction, chunks
from trainer.configs.predict import PredictConfig

if TYPE_CHECKING:
    from emojify_lite import Model
    from serving.saved_model import ExportedModel

CHUNK_ROWS = 256


@dataclass(frozen=True)
class Predictor:
    """`is_selective` says that the model is known to abstain, or to give several labels."""

    predict: Callable[[list[str]], list[Prediction]]
    labels: Callable[[list[str]], list[LabelPrediction]]
    is_selective: bool = False
    text_column: list[str] | str | None = None  # That of its training, where that is known.

    def stream(self, texts: Iterable[str]) -> Iterator[tuple[str, LabelPrediction]]:
        """For each text, the `emoji` of `serving_default` and the answer of `labels`."""
        for chunk in chunks(texts, CHUNK_ROWS):
            answers = self.labels(chunk)
            # Only `emoji` tells a model that abstains from one that finds that no label applies.
            unlabelled = [text for text, answer in zip(chunk, answers, strict=True) if not answer.label]
            second_answers = iter(self.predict(unlabelled) if unlabelled else ())
            for answer in answers:
                yield answer.top_labels[0] if answer.label else next(second_answers).emoji, answer


def open_predictor(config: PredictConfig) -> AbstractContextManager[Predictor]:
    if config.url is not None:
        return served(config.url)
    return exported(config.export_dir) if config.onnx is None else light(config.onnx)


@contextmanager
def served(url: str) -> Iterator[Predictor]:
    with Client(url, chunk_size=CHUNK_ROWS) as client:
        yield Predictor(client.predict, client.labels)


@contextmanager
def exported(export_dir: str | None) -> Iterator[Predictor]:
    import_tensorflow_quietly()
    from serving.saved_model import ExportedModel

    with ExportedModel(export_dir or default_export_dir()) as model:
        yield _predictor(model)


@contextmanager
def light(file: str) -> Iterator[Predictor]:
    from emojify_lite import Model, ModelError

    try:
        yield _predictor(Model(file, threads=0))
    except ModelError as error:
        raise UserError(str(error)) from None


def _predictor(model: "ExportedModel | Model") -> Predictor:
    predict = partial(_answers, model, "serving_default", Prediction)
    if "labels" not in model.signatures:
        return Predictor(predict, lambda texts: list(map(LabelPrediction.of, predict(texts))))
    decision = model.card.get("decision", {})
    is_selective = bool(decision.get("threshold") or decision.get("label_thresholds"))
    labels = partial(_answers, model, "labels", LabelPrediction)
    return Predictor(predict, labels, is_selective, model.card.get("settings", {}).get("text_column"))


def _answers(
    model: "ExportedModel | Model", signature: str, kind: type[Answer], texts: list[str]
) -> list[Answer]:
    names = [field.name for field in fields(kind)]
    outputs = model.predict(texts, signature)
    if not outputs.keys() >= set(names):
        raise UserError(f"{model.path} is not an Emojify export: its outputs are {sorted(outputs)}.")
    return list(map(kind, *(outputs[name].tolist() for name in names)))
