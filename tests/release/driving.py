"""Running and watching the product from outside, the same way for the release and for today's code."""

import gc
import io
import json
import logging
import os
import runpy
import shlex
import sys
import tarfile
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from unittest import mock

import keras
import numpy as np

import trainer
from serving.saved_model import ExportedModel

ARCHIVE = Path(__file__).with_name("fixtures.tar.xz")


def require_release():
    if Path(trainer.__file__).parents[1] == Path(__file__).resolve().parents[2]:
        sys.exit("This would record today's code. Put a checkout of 01139e8 on PYTHONPATH.")


def unpack(folder):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(folder, filter="data")
    return folder


def read_json(path):
    return json.loads(Path(path).read_bytes())


def run_module(module, arguments):
    """`python -m MODULE ARGUMENTS` in this process, which has TensorFlow loaded. Returns what it printed."""
    argv = [module, *shlex.split(arguments)]
    with _process_kept(), mock.patch.object(sys, "argv", argv), redirect_stdout(io.StringIO()) as printed:
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as stop:
            if stop.code:
                raise
    return printed.getvalue()


def emojify(arguments):
    return run_module("trainer.task", arguments)


@contextmanager
def _process_kept():
    """A command sets up logging and the collector for a process of its own. Other tests must not see that."""
    loggers = map(logging.getLogger, ("preprocessing", "serving", "trainer"))
    states = [(logger, logger.handlers[:], logger.level, logger.propagate) for logger in loggers]
    threshold = gc.get_threshold()
    try:
        with mock.patch.dict(os.environ, TF_CPP_MIN_LOG_LEVEL="3"), mock.patch("gc.freeze"):
            yield
    finally:
        gc.set_threshold(*threshold)
        for logger, handlers, level, propagate in states:
            logger.handlers, logger.propagate = handlers, propagate
            logger.setLevel(level)


@contextmanager
def watching_epochs(stop_at=None):
    """Yields a list with the epochs, from 0, of each Keras fit. Ctrl-C comes at `stop_at`: (fit, epoch)."""
    fits, real_fit = [], keras.Model.fit

    def begin(epoch, logs):
        if (len(fits) - 1, epoch) == stop_at:
            raise KeyboardInterrupt
        fits[-1].append(epoch)

    def fit(model, *arguments, callbacks=None, **options):
        fits.append([])
        watcher = keras.callbacks.LambdaCallback(on_epoch_begin=begin)
        return real_fit(model, *arguments, callbacks=[*(callbacks or ()), watcher], **options)

    with mock.patch.object(keras.Model, "fit", fit):
        yield fits


def answers_of(export, sentences):
    """The outputs of the three released signatures, the labels and the card."""
    with ExportedModel(export) as model:
        answers = {"labels": model.labels, "card": model.card}
        for signature in ("serving_default", "embed", "probabilities"):
            outputs = model.predict(sentences, signature)
            answers |= {name: np.asarray(output).tolist() for name, output in outputs.items()}
    return answers
