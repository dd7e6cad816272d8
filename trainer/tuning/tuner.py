"""Running the trials of a search: alone, as its chief or as one of its workers."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import grpc
import keras
from keras_tuner.engine.base_tuner import BaseTuner
from keras_tuner.engine.trial import Trial

from preprocessing.errors import UserError, named
from trainer.tuning.cluster import SearchRole
from trainer.tuning.deadline import Deadline, OutOfTimeError, StopAtDeadline
from trainer.tuning.oracle import Oracle, Plan
from trainer.tuning.space import Values
from trainer.tuning.trials import number_of

__all__ = ["AllTrialsFailedError", "Scorer", "Tuner"]

logger = logging.getLogger(__name__)

# Trains with some values and under a callback, and returns the scores by name.
Scorer = Callable[[Values, keras.callbacks.Callback], Mapping[str, float]]

_POLL_SECONDS = 0.2


class AllTrialsFailedError(UserError):
    """There is no winner."""


class Tuner(BaseTuner):
    """A trial leaves its scores behind and no model, so the winner is trained again.

    A `UserError`, such as a loss that diverges, fails one trial. Any other error stops the search.
    """

    def __init__(self, plan: Plan, scorer: Scorer, directory: str | Path) -> None:
        self.plan, self.scorer, self.role = plan, scorer, SearchRole.from_environment()
        super().__init__(Oracle(plan), directory=str(directory), project_name="keras-tuner", overwrite=True)

    def search(self) -> None:
        if self.role.is_worker:
            self._work_for_chief()
            return
        if self.role.is_chief:
            self._serve_workers()
        else:
            self._run_trials(self.plan.deadline)
        if self.plan.deadline.passed:
            logger.info("The time budget is spent.")
        if self.oracle.outcomes and not self.oracle.best:
            cause = next(iter(self.oracle.trials.values())).message or "The workers' logs say why."
            raise AllTrialsFailedError(f"Every trial failed. {cause}")

    def run_trial(self, trial: Trial, deadline: Deadline) -> None:
        values = dict(sorted(trial.hyperparameters.values.items()))
        logger.info("Trial %d: %s", number_of(trial), ", ".join(named(*pair) for pair in values.items()))
        started = time.perf_counter()
        try:
            with _quiet():
                scores = self.scorer(values, StopAtDeadline(deadline))
        except UserError as error:
            logger.warning("%s", error)
            trial.status, trial.message = "FAILED", str(error)
        else:
            self.oracle.update_trial(trial.trial_id, {**scores, "seconds": time.perf_counter() - started})
            trial.status = "COMPLETED"
        keras.backend.clear_session()

    def _run_trials(self, deadline: Deadline) -> None:
        while not deadline.passed and (trial := self.oracle.create_trial(self.tuner_id)).status == "RUNNING":
            try:
                self.run_trial(trial, deadline)
            except OutOfTimeError:
                return  # The trial stays unfinished, so a search that continues starts with it.
            self.oracle.end_trial(trial)

    def _work_for_chief(self) -> None:
        logger.info("Waiting for the chief at %s.", self.role.address)
        try:
            from_chief = self.oracle.get_space().values
            if from_chief["fingerprint"] != self.plan.fingerprint:
                raise UserError("The chief was given other data or settings. Give every process the same.")
            self._run_trials(Deadline(from_chief["seconds"]))
        except grpc.RpcError as error:
            raise UserError(
                f"The chief at {self.role.address} does not answer ({error.details()}). "
                f"Start it again with the same {named('job_dir')}, and then this worker."
            ) from None

    def _serve_workers(self) -> None:
        """keras-tuner's server blocks, knows no deadline and waits for ever for a worker that has died."""
        failure: Future[None] = Future()

        def serve() -> None:
            try:
                BaseTuner.search(self)
            except RuntimeError as error:
                failure.set_exception(error)

        threading.Thread(target=serve, name="oracle", daemon=True).start()
        logger.info("Waiting for workers at %s.", self.role.address)
        while not self.oracle.close_if_over():
            if failure.done():
                raise UserError(
                    f"Cannot listen at {self.role.address}. KERASTUNER_ORACLE_IP must be an address of this "
                    "machine, and KERASTUNER_ORACLE_PORT a free port."
                ) from failure.exception()
            time.sleep(_POLL_SECONDS)


@contextmanager
def _quiet() -> Iterator[None]:
    """Each trial would say again what reading the input has said, and log its epochs."""
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
