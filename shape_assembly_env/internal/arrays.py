"""Names for the array types that cross module borders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
"""An array of any type."""
Floats = NDArray[np.float64]
"""Coordinates, scores and the like."""
Ints = NDArray[np.int64]
"""Indices, pixels and actions."""
Flags = NDArray[np.bool_]
"""A mask."""
Picture = NDArray[np.uint8]
"""An image. In a picture of a shape, pixels inside it are 255 and all others 0."""
Record = Any
"""One row of a structured array, for which numpy has no useful type."""
Observation = dict[str, Array]
"""What the environment shows an agent, by key."""
