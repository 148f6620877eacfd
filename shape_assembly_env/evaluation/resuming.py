"""Which of a folder's stored results a comparison may use instead of playing again."""

import math
import operator
import sys
from collections.abc import Mapping, Sequence
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np

from ..internal.wording import shareable_name
from .identity import DIGITS
from .result import SCORING, Result, ResultKey, load_results, save_results
from .trial import Trial, play_trial, rescored

_SAME_POSE = 1e-9


def reusable_results(
    path: Path, trials: Sequence[Trial], remeasure: bool
) -> dict[ResultKey, Result]:
    """Load the stored results of `trials`. With `remeasure`, delete those agents' results."""
    agents = {trial.blank.agent: trial for trial in trials}
    # Formats 1 to 4 name an agent by the whole paths in its options.
    stored = [
        replace(result, agent=name) if (name := shareable_name(result.agent)) in agents else result
        for result in load_results(path)
    ]
    if remeasure:
        stored = [result for result in stored if result.agent not in agents]
    check_settings(path, stored, [trial.blank for trial in trials])
    by_key = {trial.blank.key: trial for trial in trials}
    for label, trial in agents.items():
        own = [result for result in stored if result.agent == label]
        if not _is_same_agent(trial, own, by_key):
            raise ValueError(
                f"{path} holds results of {label} from other code, options or weights. Replace "
                "them with --remeasure (remeasure=True), or choose another output folder. An agent "
                "of your own can say that it is the same by its `identity`."
            )
    current = [_up_to_date(r, by_key[r.key]) if r.key in by_key else r for r in stored]
    if remeasure or any(map(operator.is_not, current, stored)):
        save_results(path, current)
    return {result.key: result for result in current if result.key in by_key}


def _up_to_date(result: Result, trial: Trial) -> Result:
    blank = trial.blank
    if result.agent_digest != blank.agent_digest:
        result = replace(result, agent_digest=blank.agent_digest)
    if (result.scoring, result.in_task) == (SCORING, blank.in_task):
        return result
    result = replace(result, in_task=blank.in_task, printed=blank.printed)
    return rescored(result, trial.arguments, trial.seed)


def check_settings(path: Path, stored: Sequence[Result], new: Sequence[Result]) -> None:
    """Refuse stored results of other settings. Adding agents or puzzles is allowed."""
    settings = {(result.scenario, result.index): result.settings for result in new}
    for result in stored:
        wanted = settings.get((result.scenario, result.index), result.settings)
        names = result.settings | wanted
        changes = [name for name in names if result.settings.get(name) != wanted.get(name)]
        if (result.scenario, 0) not in settings:
            changes.append(f"scenario {result.scenario!r}")
        if changes:
            raise ValueError(
                f"{path} holds results made with other settings ({', '.join(changes)}). "
                "Choose another output folder, or delete that file."
            )


def _is_same_agent(
    trial: Trial, stored: Sequence[Result], by_key: Mapping[ResultKey, Trial]
) -> bool:
    """Whether the trial's agent is known to have produced the stored results.

    The short digests of old formats do not prove that, so the agent must reproduce their poses.
    """
    digest = trial.blank.agent_digest
    doubtful = [each for each in stored if not digest.startswith(each.agent_digest)]
    if any(len(each.agent_digest) == DIGITS for each in doubtful):
        return False
    if doubtful:
        print(f"Checking that {trial.blank.agent} plays as its stored results do.", file=sys.stderr)
    return all(_replays_equally(each, by_key[each.key]) for each in doubtful if each.key in by_key)


def _replays_equally(result: Result, trial: Trial) -> bool:
    again = play_trial(trial)
    old, new = (
        [number for pose in each.poses for number in (astuple(pose) if pose else [math.inf] * 4)]
        for each in (result, again)
    )
    alike = len(old) == len(new) and np.allclose(old, new, rtol=_SAME_POSE, atol=_SAME_POSE)
    return alike and again.status == result.status
