"""An SB3 policy that picks the fragment and its orientation, then the pixel given those."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from PIL import Image
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from torch import Tensor
from torch.distributions import Categorical

from shape_assembly_env.internal.arrays import Picture
from shape_assembly_env.kernels.actions import decode_orientation

from ..frn.network import FrnConfig
from .agent import SMALL_FRN, ActorCritic, PolicyOutputs

# Below SB3's usual 1e-5, which would damp the small gradients of a near-uniform policy.
_ADAM_EPSILON = 1e-7


class FragmentPolicy(BasePolicy):
    """For plain `PPO` on the pixel observation. It masks placed fragments itself.

    The spaces do not tell mirrorings from turns, so pass `flips` in `policy_kwargs` if there are.
    `optimizer_class` and `optimizer_kwargs` work as in SB3's own policies. `normalize_images` has
    no effect, since the network scales its pictures itself.
    """

    def __init__(
        self,
        observation_space: spaces.Dict,
        action_space: spaces.MultiDiscrete,
        lr_schedule: Schedule | None = None,
        use_sde: bool = False,
        flips: bool = False,
        network: FrnConfig | None = None,
        normalize_images: bool = False,
        optimizer_class: type[torch.optim.Optimizer] = torch.optim.Adam,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        defaults = {"eps": _ADAM_EPSILON} if optimizer_class is torch.optim.Adam else {}
        super().__init__(
            observation_space,
            action_space,
            normalize_images=False,
            optimizer_class=optimizer_class,
            optimizer_kwargs=defaults | (optimizer_kwargs or {}),
        )
        entries = getattr(observation_space, "spaces", {})
        if use_sde or "remaining" not in entries or "board" in entries:
            raise ValueError('FragmentPolicy needs obs_type="pixels", no wrappers, and no gSDE.')
        if any(entries[name].dtype != np.uint8 for name in ("remaining", "fragments")):
            raise ValueError("FragmentPolicy reads raw pictures. Give VecNormalize norm_obs=False.")
        self._flips = flips
        self._side = int(action_space.nvec[1])
        self._axes = len(action_space.nvec)
        self._orientations = int(action_space.nvec[3:].prod())
        self._rotations = self._orientations // (2 if flips else 1)
        self.network = ActorCritic(network or replace(SMALL_FRN, resolution=self._side))
        rate: dict[str, Any] = {} if lr_schedule is None else {"lr": lr_schedule(1)}
        self.optimizer = optimizer_class(self.parameters(), **rate, **self.optimizer_kwargs)

    def forward(self, obs: PyTorchObs, deterministic: bool = False) -> tuple[Tensor, ...]:
        """Actions, values and log-probabilities."""
        outputs = self._outputs_for(obs)
        selection = Categorical(logits=outputs.selection)
        chosen = selection.mode if deterministic else selection.sample()
        placement = Categorical(logits=self.network.placement(outputs, chosen))
        pixels = placement.mode if deterministic else placement.sample()
        fragments, orientations = chosen // self._orientations, chosen % self._orientations
        rows, columns = pixels // self._side, pixels % self._side
        actions = torch.stack([fragments, rows, columns, orientations], 1)
        log_probs = selection.log_prob(chosen) + placement.log_prob(pixels)
        return actions[:, : self._axes], outputs.values[:, None], log_probs

    def evaluate_actions(self, obs: PyTorchObs, actions: Tensor) -> tuple[Tensor, Tensor, None]:
        """Values and log-probabilities. With no entropy given, SB3 estimates it from the latter."""
        outputs, actions = self._outputs_for(obs), actions.long()
        chosen = actions[:, 0] * self._orientations + actions[:, 3:].sum(1)
        placement = Categorical(logits=self.network.placement(outputs, chosen))
        pixels = actions[:, 1] * self._side + actions[:, 2]
        log_probs = Categorical(logits=outputs.selection).log_prob(chosen)
        return outputs.values[:, None], log_probs + placement.log_prob(pixels), None

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        """The critic's (B, 1) estimates of the reward still to come."""
        return self._outputs_for(obs).values[:, None]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        """What `save` stores, and `load` passes to the constructor."""
        return super()._get_constructor_parameters() | {
            "flips": self._flips,
            "network": self.network.config,
            "optimizer_class": self.optimizer_class,
            "optimizer_kwargs": self.optimizer_kwargs,
        }

    def _predict(self, observation: PyTorchObs, deterministic: bool = False) -> Tensor:
        return self.forward(observation, deterministic)[0]

    def _outputs_for(self, obs: Any) -> PolicyOutputs:
        remaining, pictures, available = (
            obs[name].to(torch.uint8).cpu().numpy()
            for name in ("remaining", "fragments", "available")
        )
        if self._orientations > 1:
            turned = [self._orient(picture) for state in pictures for picture in state]
            pictures = np.reshape(turned, (len(remaining), -1, self._side, self._side))
        present = available.repeat(self._orientations, 1) > 0
        return self.network.outputs_for(remaining[:, 0], pictures, present)

    def _orient(self, picture: Picture) -> list[Picture]:
        """The observation shows one orientation, so the others are resampled from it."""
        turned = []
        for orientation in range(self._orientations):
            degrees, flip = decode_orientation(orientation, self._rotations)
            image = Image.fromarray(picture[:, ::-1] if flip else picture)
            image = image.rotate(degrees, expand=True)
            left, top, right, bottom = image.getbbox() or (0, 0, 0, 0)
            left, top = (left + right - self._side) // 2, (top + bottom - self._side) // 2
            turned.append(np.asarray(image.crop((left, top, left + self._side, top + self._side))))
        return turned
