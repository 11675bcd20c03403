"""Stands in for PEER.cubin of benchmarks/life_gpu.py: plain Life, on that layout of a board."""

import numpy as np

from tests import naive


def step(grid, block, source, target, generations):
    assert block == (1, 32)
    assert source.shape == (grid[0] + 2, grid[1] * 480 + 32)
    cells = np.unpackbits(np.array(source.T, ">u4", order="C").view(np.uint8), axis=1)
    later = naive.life(cells, int(generations), boundary="dead")
    target[:] = np.packbits(later, axis=1).view(">u4").T
