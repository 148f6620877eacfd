"""Running trials in this process, on several cores or on Ray. Results come as they finish.

Trials are sent as plain pickles. By default, joblib and Ray would share an agent's large arrays as
read-only memory, and an agent that wrote to its own would fail.
"""

import logging
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Iterator, Sequence
from functools import cache
from multiprocessing.connection import Connection

import cloudpickle
import joblib

from .result import Result
from .trial import Trial, play_trial


def play_locally(trials: Sequence[Trial], jobs: int) -> Iterator[Result]:
    if jobs == 1:
        yield from map(play_trial, trials)
        return
    _check_picklable(trials)
    parallel = joblib.Parallel(
        jobs,
        return_as="generator_unordered",
        initializer=_exit_with_parent,
        initargs=_lifeline()[:1],
    )
    yield from parallel(joblib.delayed(_play_pickled)(cloudpickle.dumps(m)) for m in trials)


def play_on_ray(trials: Sequence[Trial], address: str) -> Iterator[Result]:
    try:
        import ray
    except ImportError:
        raise ValueError("Ray is not installed. Install this package's extra named ray.") from None
    _check_picklable(trials)
    connects = not ray.is_initialized()
    if connects:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    try:
        remote = ray.remote(_play_pickled)
        waiting = [remote.remote(cloudpickle.dumps(trial)) for trial in trials]
        while waiting:
            finished, waiting = ray.wait(waiting)
            yield from ray.get(finished)
    finally:
        if connects:
            ray.shutdown()


@cache
def _lifeline() -> tuple[Connection, Connection]:
    """A pipe that nobody writes to. The system closes it however this process ends."""
    return multiprocessing.Pipe(duplex=False)


def _exit_with_parent(lifeline: Connection) -> None:
    """Make a worker leave Ctrl-C to its parent, and end when that does."""

    def end_with_it() -> None:
        multiprocessing.connection.wait([lifeline])
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_it, daemon=True).start()


def _play_pickled(trial: bytes) -> Result:
    return play_trial(pickle.loads(trial))


def _check_picklable(trials: Sequence[Trial]) -> None:
    for label, agent in {trial.blank.agent: trial.agent for trial in trials}.items():
        try:
            cloudpickle.dumps(agent)
        except (TypeError, pickle.PicklingError) as error:
            raise ValueError(
                f"The agent {label} cannot be sent to another process: {error}. Give it as "
                '"module:Class", so that each process makes its own, or use one job.'
            ) from None
