"""What each part of `frn-join` adds. Example: python benchmarks/join_studies.py POOL RUN.

POOL and RUN are the `--pool` and `--out` of the run that made the shipped weights. The other runs
stay in runs/joins, and are not trained twice. It takes about half an hour on one core.
"""

import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import torch
from gymnasium.wrappers import TransformObservation
from matplotlib.figure import Figure
from recording import IMAGES, record
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from shape_assembly_agents import train
from shape_assembly_agents.frn_join.agent import JoinAgent
from shape_assembly_agents.frn_join.dataset import SCENARIOS, Dataset
from shape_assembly_agents.frn_join.inference import JoinScorer
from shape_assembly_agents.frn_join.network import JoinNetwork
from shape_assembly_agents.frn_join.propagation import RELATIONS, JoinConfig
from shape_assembly_agents.frn_join.training import (
    JoinLearner,
    JoinTraining,
    cross_entropies,
    ious_of,
)
from shape_assembly_baselines.joining import GreedyJoins, RandomJoins
from shape_assembly_env import get_task
from shape_assembly_env.joining import rules
from shape_assembly_env.joining.env import JoinState
from shape_assembly_env.joining.observing import FEATURES, Observer
from shape_assembly_env.joining.truth import right_share

TASKS = ("two-sided-voronoi", "crumbled-fracture", "incomplete-fracture", "printed-voronoi")
PUZZLES, POOL_SIZE, SHORT_UPDATES, PPO_UPDATES, STOCK_STEPS = 20, 2560, 600, 400, 40_000
TEMPERATURE, DISCOUNT, CLIP, EPOCHS = 0.5, 0.9, 0.2, 2
# Stock MaskablePPO's network has a weight for each feature of each candidate, so it sees only so
# many: the likeliest that may be made.
STOCK_MATCHES = 32
RUNS = Path("runs", "joins")


@dataclass(frozen=True, kw_only=True)
class Ablated(JoinTraining):
    without: tuple[str, ...] = ()

    def learner(self, curriculum, device):
        config = JoinConfig(relations=tuple(r for r in RELATIONS if r not in self.without))
        return JoinLearner(self, curriculum, device, JoinNetwork(config))


@dataclass(frozen=True, kw_only=True)
class Reinforced(JoinTraining):
    def learner(self, curriculum, device):
        return PpoLearner(self, curriculum, device, self.initial_network(JoinNetwork, JoinConfig))


class PpoLearner(JoinLearner):
    """PPO over which join to make. The logits of lying right still learn from the solution."""

    def update(self, progress, rng):
        steps, shares = self.sampled(self.training_set[int(rng.integers(POOL_SIZE))], rng)
        gains, returns = np.diff(shares) * len(steps), np.zeros(len(steps) + 1)
        for step in reversed(range(len(steps))):
            returns[step] = (1 - DISCOUNT) * gains[step] + DISCOUNT * returns[step + 1]
        for _ in range(EPOCHS if steps else 0):
            losses = [self.loss(*step, each) for step, each in zip(steps, returns, strict=False)]
            self.optimiser.step(torch.stack(losses).mean(), progress)
        return {"assembled": shares[-1]}

    def sampled(self, episode, rng):
        position, observe = rules.start(episode.prepared), Observer(episode.prepared)
        scorer, steps, shares = JoinScorer(self.model, observe(position)), [], [0.0]
        while not (prediction := scorer(observe(position))).graph.satisfied.all():
            noise = TEMPERATURE * rng.gumbel(size=len(prediction.join_logits))
            node = int(
                np.where(
                    prediction.graph.satisfied, -np.inf, prediction.join_logits + noise
                ).argmax()
            )
            steps.append((prediction, node, ious_of(prediction.graph, episode.truth, position)))
            position = rules.joined(position, int(prediction.graph.nodes[node]))
            shares.append(right_share(episode.truth, position))
        return steps, shares

    def loss(self, prediction, node, ious, wanted):
        outputs, held = self.network(prediction.graph), torch.from_numpy(prediction.graph.satisfied)
        logits = torch.stack([outputs[0], torch.from_numpy(prediction.join_logits)]) / TEMPERATURE
        new, old = logits.masked_fill(held, -np.inf).log_softmax(1)[:, node]
        value, ratio = outputs[2].mean(), (new - old).exp()
        advantage = wanted - value.item()
        gain = torch.minimum(ratio * advantage, ratio.clip(1 - CLIP, 1 + CLIP) * advantage)
        return (value - wanted) ** 2 - gain + cross_entropies(outputs, ious)[1].sum() / 30


def trained(kind, name, pool, **options):
    out, shared = RUNS / name, {"pool": pool, "pool_size": POOL_SIZE, "validations": 1}
    resume = (out / "checkpoint.safetensors").exists()
    return str(train(kind(out=out, resume=resume, validation_puzzles=1, **shared, **options)))


def begin(env, episode):
    position = rules.start(episode.prepared)
    return env.set_state(JoinState(episode, position, 4 * len(position.groups)))


def shortlist(obs):
    """The allowed candidates that the hand-made `greedy` rates highest."""
    scores = GreedyJoins.scores(obs)
    allowed = np.flatnonzero(obs["mask"][: len(scores)])
    return allowed[np.argsort(-scores[allowed])[:STOCK_MATCHES]]


def shortlisted_features(obs):
    """Without the confidence, which is frn-join's."""
    rows, features = shortlist(obs), np.zeros((STOCK_MATCHES, len(FEATURES) - 1), np.float32)
    features[: len(rows)] = obs["features"].reshape(-1, len(FEATURES))[rows, 1:]
    return features.ravel()


class Shortlisted(gym.Wrapper):
    """The training puzzles, where an action is a place on the shortlist."""

    def __init__(self, env, dataset):
        super().__init__(env)
        self.dataset, self.rng = dataset, np.random.default_rng(0)
        self.action_space = gym.spaces.Discrete(STOCK_MATCHES)

    def reset(self, **_):
        self.obs = begin(self.env, self.dataset[int(self.rng.integers(POOL_SIZE))])
        return self.obs, {}

    def step(self, action):
        self.obs, reward, *_ = self.env.step(self.choices()[action])
        return self.obs, 10 * reward, not len(shortlist(self.obs)), False, {}

    def choices(self):
        return shortlist(self.obs) if len(shortlist(self.obs)) else [0]

    def action_masks(self):
        return np.arange(STOCK_MATCHES) < len(self.choices())


class Stock(RandomJoins):
    def __init__(self, env, pool):
        space = gym.spaces.Box(-np.inf, np.inf, (STOCK_MATCHES * (len(FEATURES) - 1),))
        env = Shortlisted(env, Dataset(SCENARIOS, pool))
        env = TransformObservation(env, shortlisted_features, space)
        self.model = MaskablePPO("MlpPolicy", env, 1e-3, n_steps=1024, gamma=0.8, seed=0)
        self.model.learn(STOCK_STEPS)

    def act(self, obs, assembly):
        if not len(rows := shortlist(obs)):
            return len(obs["mask"]) - 1
        masks = np.arange(STOCK_MATCHES) < len(rows)
        return rows[self.model.predict(shortlisted_features(obs), None, None, True, masks)[0]]


def played(agent, env, episode):
    obs, total, over = begin(env, episode), 0.0, False
    agent.reset(None, None, np.random.default_rng(0))
    while not over:
        obs, reward, over, _, _ = env.step(agent.act(obs, None))
        total += reward
    return total


def draw_curves(run):
    events = EventAccumulator(str(run), {"scalars": 0}).Reload()
    figure = Figure((6.5, 3.0), dpi=120, layout="constrained")
    left, right = figure.subplots(1, 2)
    losses = [event.value for event in events.Scalars("loss")]
    left.plot(np.arange(500, len(losses) + 1), np.convolve(losses, np.ones(500) / 500, "valid"))
    left.set(xlabel="updates", ylabel="training loss, mean of 500 updates")
    right.plot(
        *zip(*((e.step, e.value) for e in events.Scalars("validation_assembled")), strict=True),
        "o-",
    )
    right.set(xlabel="updates", ylabel="assembled, on validation puzzles")
    figure.savefig(IMAGES / "join-learning.png")


if __name__ == "__main__":
    pool, run = map(Path, sys.argv[1:3])
    draw_curves(run)
    short = partial(trained, Ablated, pool=pool, updates=SHORT_UPDATES, learning_rate=0.008)
    shipped = run / "weights.safetensors"
    ppo = trained(
        Reinforced, "ppo", pool, updates=PPO_UPDATES, learning_rate=5e-4, start_from=shipped
    )
    env = gym.make("ShapeAssemblyJoin-v0", num_fragments=64).unwrapped
    agents = {
        "`random`": RandomJoins(),
        "`greedy`": GreedyJoins(),
        f"Stock `MaskablePPO`, {STOCK_STEPS:,} steps": Stock(env, pool),
        "`frn-join`, by imitation": JoinAgent(str(shipped)),
        f"and then {PPO_UPDATES} episodes of PPO": JoinAgent(ppo),
        f"Imitation for only {SHORT_UPDATES} episodes": JoinAgent(short("whole")),
        "and without rivals": JoinAgent(short("no-rivals", without=("rivals",))),
        "and without loops or allies": JoinAgent(short("no-loops", without=("loops", "allies"))),
    }
    sets = [Dataset([get_task(f"{task}-v3").arguments_for("test")], pool) for task in TASKS]
    rows = []
    for name, agent in agents.items():
        scores = np.array([[played(agent, env, each[n]) for n in range(PUZZLES)] for each in sets])
        margin = 1.96 * np.sqrt(scores.var(1, ddof=1).sum() / PUZZLES) / len(TASKS)
        means = (f"{each:.2f}" for each in scores.mean(1))
        rows.append((name, *means, f"{scores.mean():.2f} ± {margin:.2f}"))
    record("join_studies", ("Policy", *TASKS, "Mean"), rows)
