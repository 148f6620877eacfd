"""What the first release made still opens. Never record the files in `stored` again."""

import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.envs.registration import EnvSpec
from helpers import SCENARIOS, STORED, command, make
from stable_baselines3 import PPO

from shape_assembly_agents import Sb3VecEnv
from shape_assembly_agents.weights.store import load_tensors
from shape_assembly_env import evaluate

# The run in stored/run-1 was stopped after 3 of these updates. weights-1 is its last state.
TRAINING = (
    "train vgan --num-fragments 2 --examples 8 --batch-size 8 --updates 6 --validations 1 "
    "--validation-puzzles 4 --checkpoint-minutes 1e-9"
)
SB3_SCENARIO = {"num_fragments": 2, "resolution": 32}


def observations(scenario, obs_type):
    """Those of a reset and three steps, stacked."""
    env = make(**scenario, obs_type=obs_type, resolution=64)
    seen, sizes = [env.reset(seed=11)[0]], env.action_space.nvec
    for i in range(3):
        action = [i, 15 + 13 * i, 50 - 17 * i, (5 * i + 1) % sizes[-1]]
        seen.append(env.step(action[: len(sizes)])[0])
    return {name: np.stack([obs[name] for obs in seen]) for name in seen[0]}


def sb3_outputs(model):
    env = Sb3VecEnv(4, **SB3_SCENARIO)
    env.seed(0)
    obs, _ = model.policy.obs_to_tensor(env.reset())
    actions = torch.tensor([[0, 5, 9], [1, 16, 16], [0, 30, 2], [1, 8, 20]])
    values, log_chances, _ = model.policy.evaluate_actions(obs, actions)
    return [*values.flatten().tolist(), *log_chances.tolist()]


@pytest.mark.parametrize("obs_type", ["pixels", "vertices"])
@pytest.mark.parametrize("number", range(len(SCENARIOS)))
def test_v0_gives_the_recorded_observations(number, obs_type):
    """If this fails, the change needs a new environment id."""
    with np.load(STORED / "observations-v0.npz") as recorded:
        for name, seen in observations(SCENARIOS[number], obs_type).items():
            expected = recorded[f"{number}-{obs_type}-{name}"]
            np.testing.assert_allclose(seen, expected, rtol=0, atol=1e-6, strict=True)


def test_a_checkpoint_resumes_to_the_weights_of_an_unbroken_run():
    shutil.copytree(STORED / "run-1", "run")
    command(f"{TRAINING} --out run --resume")
    resumed = load_tensors(Path("run/checkpoint.safetensors"))[0]
    for name, expected in load_tensors(STORED / "weights-1.safetensors")[0].items():
        # A bias in front of a batch norm has no gradient, so Adam follows its rounding errors.
        if name.endswith("weight"):
            torch.testing.assert_close(resumed[f"trained/0.{name}"], expected, atol=3e-5, rtol=0)


def test_weights_reach_the_score_that_they_record():
    path = STORED / "weights-1.safetensors"
    played = evaluate([f"vgan(weights={path})"], episodes=4, num_fragments=2, split="validation")
    assert played.summary[0].iou == pytest.approx(load_tensors(path)[1]["score"]["iou"], abs=0.01)


def test_an_sb3_model_gives_its_recorded_outputs_and_learns_on():
    model = PPO.load(STORED / "sb3-model-1.zip", Sb3VecEnv(4, **SB3_SCENARIO))
    recorded = json.loads((STORED / "sb3-outputs-1.json").read_text())
    assert sb3_outputs(model) == pytest.approx(recorded, abs=1e-3)
    assert sb3_outputs(model.learn(16)) != pytest.approx(recorded, abs=1e-3)


def test_an_env_spec_makes_the_same_environment_with_its_wrappers():
    spec = EnvSpec.from_json((STORED / "env-spec-1.json").read_text())
    env = gym.make(spec)
    assert env.action_space.n == 5 * 16 * 16 * 4 and env.reset(seed=0)[0].shape == (102,)
    batch = gym.make_vec(EnvSpec.from_json((STORED / "vector-spec-1.json").read_text()))
    assert batch.reset(seed=0)[0]["remaining"].shape == (3, 1, 32, 32)


def test_results_of_format_1_are_reused_scored_and_joined_by_more():
    shutil.copytree(STORED / "comparison-1", "run")
    lines = Path("run/results.jsonl").read_text().splitlines()
    comparison = evaluate("random,greedy", episodes=3, num_fragments=4, out="run")
    kept = [result.seconds for result in comparison.results if result.index < 2]
    assert kept == [json.loads(line)["seconds"] for line in lines]
    assert [row.puzzles for row in comparison.summary] == [3, 3]
    anew = evaluate("random,greedy", episodes=3, num_fragments=4)
    scores = [[(r.in_place, r.recall) for r in each.results] for each in (comparison, anew)]
    assert scores[0] == scores[1] and (1, 1) in scores[0][3:5]
