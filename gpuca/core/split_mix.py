"""Random numbers as a function of a seed and a position. It restates kernels/split_mix.h."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

GOLDEN_GAMMA = 0x9E3779B97F4A7C15

_ALL = 2**64 - 1


def split_mix(seed: int, indices: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Those numbers of the SplitMix64 sequence that starts from `seed`."""
    return mix(seed + (indices + 1) * GOLDEN_GAMMA)


def split_mix_one(seed: int, index: int) -> int:
    return mix(seed + (index + 1) * GOLDEN_GAMMA & _ALL)


def mix[States: (int, NDArray[np.uint64])](states: States) -> States:
    """SplitMix64's output for each state."""
    z: Any = states
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        z = (z ^ z >> shift) * factor
        z = z & _ALL if isinstance(z, int) else z
    z ^= z >> 31
    return cast(States, z)
