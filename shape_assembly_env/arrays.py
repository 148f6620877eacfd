"""Names for the array types that cross module borders."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

__all__ = ["Array", "Flags", "Floats", "Ints", "Observation", "Picture", "Record"]

Array = NDArray[Any]
Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Picture = NDArray[np.uint8]
Record = Any  # One row of a structured array, for which numpy has no useful type.
Observation = dict[str, Array]
