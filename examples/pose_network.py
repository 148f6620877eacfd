"""Train a small network to predict every pose at once, and compare it as a one-shot agent.

It takes a few seconds. To train for longer, give a number of batches.
"""

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader

from shape_assembly_env import PuzzleData, evaluate

SCENARIO = {"num_fragments": 4}


class PoseNetwork(nn.Module):
    """Each fragment's x and y, from its own outline and, by attention, from the others'."""

    def __init__(self, vertices, width=64):
        super().__init__()
        self.embed = nn.Sequential(nn.Linear(2 * vertices, width), nn.GELU())
        layer = nn.TransformerEncoderLayer(width, 4, 2 * width, dropout=0, batch_first=True)
        self.relate = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
        self.place = nn.Linear(width, 2)

    def forward(self, batch):
        tokens = self.embed(4 * batch["vertices"].flatten(2))
        return self.place(self.relate(tokens, src_key_padding_mask=~batch["fragment_mask"]))


def trained(data):
    network = PoseNetwork(data.source.max_vertices)
    optimiser = torch.optim.AdamW(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=len(data))
    for batch in DataLoader(data, batch_size=None):
        errors = network(batch) - batch["poses"][..., :2]
        optimiser.zero_grad()
        errors[batch["fragment_mask"]].abs().mean().backward()
        optimiser.step()
        schedule.step()
    return network.eval()


class PoseAgent:
    reads, aids = "polygons", "teacher"

    def __init__(self, network, data):
        self.network, self.data = network, data

    @torch.no_grad()
    def assemble(self, puzzle, rng):
        batch = {name: torch.as_tensor(each) for name, each in self.data.inputs(puzzle).items()}
        unturned = [1, 0, 0]  # The cosine, the sine and the flip.
        rows = [[x, y, *unturned] for x, y in self.network(batch)[0].tolist()]
        return self.data.poses(puzzle, rows)


if __name__ == "__main__":
    torch.manual_seed(0)
    data = PuzzleData(64, batches=int(sys.argv[1]) if sys.argv[1:] else 400, **SCENARIO)
    print(evaluate(["random", PoseAgent(trained(data), data)], episodes=20, **SCENARIO))
