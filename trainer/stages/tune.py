"""Search a stage's settings, and then run it with the best."""

import hashlib
import json
import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, TypeVar

from preprocessing.errors import UserError, named
from preprocessing.files.digests import digest
from preprocessing.files.staging import (
    check_destinations,
    existing,
    local_files,
    mirrored_logs,
    refuse_as_output,
)
from preprocessing.resources import Resources
from preprocessing.vectors import check_output_name, locate_vectors
from trainer.checkpoints import CheckpointStore
from trainer.classifier.data import prepare
from trainer.classifier.emoji_inputs import keep_emoji
from trainer.classifier.fitting import objective
from trainer.classifier.inputs import read_inputs
from trainer.classifier.starter import or_starter_vectors
from trainer.configs.classify import ClassifyConfig
from trainer.configs.embed import EmbedConfig
from trainer.configs.tune import JudgeConfig, SearchConfig
from trainer.embedding.corpus import Corpus
from trainer.embedding.roles import Role, is_chief
from trainer.job import Job, open_job
from trainer.stages.classify import ClassifyResult, classify
from trainer.stages.embed import EmbedResult, embed
from trainer.tuning.classify import classifier_scorer
from trainer.tuning.cluster import SearchRole
from trainer.tuning.deadline import Deadline
from trainer.tuning.embed import embedding_scorer
from trainer.tuning.judge import OBJECTIVE
from trainer.tuning.oracle import Plan
from trainer.tuning.space import Space, Values
from trainer.tuning.trials import Outcome
from trainer.tuning.tuner import AllTrialsFailedError, Scorer, Tuner

__all__ = ["Findings", "TuneResult", "tune_classify", "tune_embed"]

logger = logging.getLogger(__name__)

ResultT = TypeVar("ResultT")

_DEFAULT_SEARCH = SearchConfig()


@dataclass(frozen=True)
class Findings:
    """`best` holds the winner's settings or, if no trial finished in time, those of the first."""

    objective: str
    trials: list[Outcome]
    best: Values


@dataclass(frozen=True)
class TuneResult(Generic[ResultT]):
    """`trained` is the stage's own result, with the best settings."""

    findings: Findings
    trained: ResultT


def tune_classify(
    config: ClassifyConfig, search: SearchConfig = _DEFAULT_SEARCH, fixed: Collection[str] | None = None
) -> TuneResult[ClassifyResult] | None:
    """Search, then train and export the winner. A worker of a parallel search returns None.

    `config` is the first trial. The `fixed` settings are not searched: by default, those that it changes.

    >>> tune_classify(HybridConfig(train="train.csv"), SearchConfig(time_budget=600)).findings.best
    """
    if _is_idle():
        return None
    space, deadline = Space.around(config, fixed), Deadline(search.time_budget)
    check_destinations(config)
    refuse_as_output(config, config.onnx)
    inputs = or_starter_vectors(read_inputs(config), config.job_dir)
    with _open_search(config.job_dir, "classify") as job:
        config = _search_job(job).continuing(config)
        keep_emoji(inputs.emoji, job.path)
        data = prepare(inputs, config)
        data.keep_encodings(CheckpointStore(job.checkpoints))
        plan = Plan(space, objective(config, data), search, config.seed, deadline)
        findings = _search(job, plan, classifier_scorer(config, data), config, {}, inputs.training_digests)
        if findings is None:
            return None
        return TuneResult(findings, classify(replace(config, job_dir=str(job.path), **findings.best), inputs))


def tune_embed(
    config: EmbedConfig,
    judge: JudgeConfig,
    search: SearchConfig = _DEFAULT_SEARCH,
    fixed: Collection[str] | None = None,
) -> TuneResult[EmbedResult] | None:
    """Search, then train the winner and write its vectors. Otherwise as `tune_classify`.

    >>> tune_embed(SkipGramConfig(corpus="articles.txt"), JudgeConfig(pairs="pairs.txt")).trained.vectors
    """
    if _is_idle():
        return None
    plan = Plan(Space.around(config, fixed), OBJECTIVE, search, config.seed, Deadline(search.time_budget))
    if config.output:
        check_output_name(config.output)
    refuse_as_output(judge, config.output)
    with (
        local_files(config) as local,
        local_files(judge) as judge,
        _open_search(config.job_dir, "embed") as job,
    ):
        local = _search_job(job).continuing(local)
        inputs = _digests(judge)
        if local.init_vectors:
            inputs["init_vectors"] = digest([locate_vectors(local.init_vectors)])
        # The winner's run finds the counts where the trials left them.
        corpus = Corpus(local.corpus, job.checkpoints, Resources.of(config.threads, config.memory_bytes()))
        if local.output:
            corpus.refuse_as_output(Path(local.output))
        scorer = embedding_scorer(local, judge, corpus)
        findings = _search(
            job, plan, scorer, local, judge.result_settings(), inputs | {"corpus": corpus.digest}
        )
        if findings is None:
            return None
        winner = replace(local, job_dir=str(job.path), output=config.output, **findings.best)
        return TuneResult(findings, embed(winner))


def _is_idle() -> bool:
    """Whether TF_CONFIG makes this task an evaluator or a parameter server."""
    if len(Role.from_tf_config().workers) > 1:
        raise UserError("TF_CONFIG names several workers, but a search is shared by KERASTUNER_ORACLE_IP.")
    return not is_chief()


def _digests(judge: JudgeConfig) -> dict[str, str]:
    names = ("train", "valid", "labels", "pairs", "analogies")
    return {name: digest([existing(path, name)]) for name in names if (path := getattr(judge, name))}


@contextmanager
def _open_search(job_dir: str | None, stage: str) -> Iterator[Job]:
    """The job of the stage that is tuned. Only the chief has the folder: a worker gets a temporary one."""
    with ExitStack() as stack:
        if SearchRole.from_environment().is_worker:
            job_dir = stack.enter_context(TemporaryDirectory(prefix="emojify-"))
        job = stack.enter_context(open_job(job_dir, stage))
        if job.logs.exists() and _search_job(job).read_metrics() is None:
            raise UserError(
                f"{job.path} holds a run that the winner would replace. Name a new {named('job_dir')}."
            )
        yield job


def _search_job(tuned: Job) -> Job:
    return replace(tuned, stage=f"tune-{tuned.stage}")


def _search(
    tuned: Job,
    plan: Plan,
    scorer: Scorer,
    config: ClassifyConfig | EmbedConfig,
    settings: Mapping[str, Any],
    inputs: Mapping[str, str],
) -> Findings | None:
    """Begin or continue the search, and leave the `tuned` job ready for its winner."""
    job = _search_job(tuned)
    settings = {"epochs": config.epochs, **settings, **plan.space.describe(), **plan.search.result_settings()}
    job.begin(config, inputs, **settings)
    fingerprint = hashlib.sha256(
        json.dumps([config.result_settings(), settings, inputs], sort_keys=True).encode()
    ).hexdigest()
    plan = replace(plan, fingerprint=fingerprint, state_file=job.checkpoints / "search.json", logs=job.logs)
    with TemporaryDirectory() as scratch, mirrored_logs(job.log_root):
        tuner = Tuner(plan, scorer, scratch)
        try:
            tuner.search()
        except AllTrialsFailedError:
            job.forget()  # There is nothing to protect, and the cause may be mended.
            raise
    if tuner.role.is_worker:
        return None

    best = tuner.oracle.best
    if best is None:
        logger.warning(f"No trial finished within {named('time_budget')}, so the first settings are trained.")
    findings = Findings(plan.objective, tuner.oracle.outcomes, best.values if best else plan.space.first)
    if (earlier := job.read_metrics()) and earlier["best"] != findings.best:
        tuned.forget()
    job.write_metrics(asdict(findings))
    return findings
