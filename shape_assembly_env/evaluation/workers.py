"""Matches played here, on several cores, or on a Ray cluster. Results come as they finish."""

import logging
from collections.abc import Iterator, Sequence

import joblib

from .match import Match, play_match
from .result import Result


def play_locally(matches: Sequence[Match], jobs: int) -> Iterator[Result]:
    parallel = joblib.Parallel(n_jobs=jobs, return_as="generator_unordered")
    yield from parallel(joblib.delayed(play_match)(match) for match in matches)


def play_on_ray(matches: Sequence[Match], address: str) -> Iterator[Result]:
    try:
        import ray
    except ImportError:
        raise ValueError("Ray is not installed. Install this package's extra named ray.") from None
    connects = not ray.is_initialized()
    if connects:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    try:
        remote = ray.remote(play_match)
        waiting = [remote.remote(match) for match in matches]
        while waiting:
            finished, waiting = ray.wait(waiting)
            yield from ray.get(finished)
    finally:
        if connects:
            ray.shutdown()
