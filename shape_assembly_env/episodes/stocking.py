"""Moved to `allocation`."""

from .allocation import POSE_FIELDS, check_observation_size

__all__ = ["POSE_FIELDS", "check_observation_size"]
