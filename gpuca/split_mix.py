"""Random numbers as a function of a seed and a position. It restates kernels/split_mix.h."""

import numpy as np
from numpy.typing import NDArray

GOLDEN_GAMMA = 0x9E3779B97F4A7C15


def split_mix(seed: int, indices: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Those numbers of the SplitMix64 sequence that starts from `seed`."""
    return mix(seed + (indices + 1) * GOLDEN_GAMMA)


def mix(states: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's output for each state."""
    z: NDArray[np.uint64] = (states ^ states >> 30) * 0xBF58476D1CE4E5B9
    z = (z ^ z >> 27) * 0x94D049BB133111EB
    z ^= z >> 31
    return z
