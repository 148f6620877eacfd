import numpy as np
import pytest
import torch
from helpers import solution_of

from shape_assembly_agents.frn.corner import shift_maps
from shape_assembly_agents.frn.dataset import demonstrate, make_batch
from shape_assembly_agents.frn.fram import AGGREGATIONS
from shape_assembly_agents.frn.network import Frn, FrnConfig
from shape_assembly_agents.frn.training import inject_mistake
from shape_assembly_agents.training.learner import Optimiser
from shape_assembly_env import Assembly, Canvas, make_agent


def episode_of(seed=0, resolution=128, **scenario):
    solution = solution_of(seed, **scenario)
    return demonstrate(solution, Canvas(solution.puzzle, resolution))


@torch.no_grad()
def outputs(network, remaining, pictures, present, chosen):
    relations = network.relate(remaining, network.encode(pictures).codes()[None], present[None])
    return network.select(relations)[0], network.locate(relations, torch.tensor([chosen]))


@pytest.mark.parametrize("aggregation", AGGREGATIONS)
def test_proposition_1_holds_and_padding_changes_nothing(aggregation):
    torch.manual_seed(0)
    network = Frn(FrnConfig(aggregation=aggregation)).eval()
    lessons = make_batch([episode_of()], 0, np.random.default_rng(0))
    remaining, pictures, present = (
        lessons.remaining[2:3],
        lessons.pictures,
        torch.ones(8, dtype=bool),
    )
    selection, placement = outputs(network, remaining, pictures, present, 5)
    assert selection.std() > 1e-3 and placement.std() > 1e-3

    order = torch.tensor([5, 2, 7, 0, 1, 6, 3, 4])
    permuted = outputs(network, remaining, pictures[order], present, 0)
    torch.testing.assert_close(permuted, (selection[order], placement), atol=1e-4, rtol=1e-4)

    padding = torch.randint(256, (3, 128, 128), dtype=torch.uint8)
    padded = outputs(network, remaining, torch.cat([pictures, padding]), torch.arange(11) < 8, 5)
    torch.testing.assert_close(
        (padded[0][:8], padded[1]), (selection, placement), atol=1e-4, rtol=1e-4
    )
    assert padded[0][8:].isneginf().all()


def test_training_overfits_a_toy():
    torch.manual_seed(0)
    network = Frn(FrnConfig(resolution=32, view=32, channels=(16, 32), width=32, hidden=64))
    episodes = [episode_of(seed, 32, num_fragments=4) for seed in range(2)]
    lessons = make_batch(episodes, 0, np.random.default_rng(0))
    optimiser = Optimiser(network.parameters(), 1e-2)
    for update in range(120):
        optimiser.step(sum(network.losses(lessons)), update / 120)
    codes = network.eval().encode(lessons.pictures).codes()[lessons.candidates]
    relations = network.relate(lessons.remaining, codes, lessons.present)
    assert torch.equal(network.select(relations).argmax(1), lessons.chosen)
    best = network.locate(relations, lessons.chosen).flatten(1).argmax(1)
    assert (torch.stack([best // 32, best % 32], 1) - lessons.pixels).abs().max() < 1.5


def test_a_map_is_shifted_by_fractions_of_a_pixel():
    rows, columns = torch.meshgrid(torch.arange(32.0), torch.arange(32.0), indexing="ij")
    peaked = -((rows - 20.3) ** 2 + (columns - 9.3) ** 2)
    assert divmod(int(shift_maps(peaked[None], torch.tensor([[4.9, -3.3]])).argmax()), 32) == (
        15,
        13,
    )


def test_a_mistake_is_played_but_never_taught():
    right, network = episode_of(), make_agent("frn").network
    canvas, labels, played = inject_mistake(network, right, np.random.default_rng(0))
    (at,) = [i for i in range(8) if labels[i].candidate != played[i].candidate]
    assert labels[at].candidate == right.labels[at].candidate
    poses = {step.candidate: canvas.pose([step.candidate, *step.pixel.round()]) for step in played}
    assert Assembly(canvas.puzzle, [poses[i] for i in range(8)]).iou > 0.8
