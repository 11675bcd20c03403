"""Life in NumPy. It restates kernels/life_step.cl, on tiles that stay in cache."""

import numpy as np

from gpuca.bits import HostGrid
from gpuca.bits.array_circuit import Call, schedule
from gpuca.bits.packing import Words, pack
from gpuca.devices import HOST
from gpuca.life.engine import Engine, State
from gpuca.life.rule import Rule, circuit
from gpuca.life.world import World
from gpuca.pacing import Pacer
from gpuca.quantities import ceil_div

_TILE_WORDS = 12288
_WIDEST_TILE = 32
_DEPTH = 16


class NumpyEngine(Engine[HostGrid]):
    """A tile has a halo of one word at each side and `depth` rows above and below."""

    def __init__(self, world: World, generation: int) -> None:
        self.device, self.depth = HOST, _DEPTH
        self._world = world
        height, row_words = world.shape[0], ceil_div(world.shape[1], 64)
        HOST.check_room(str(world), 8 * height * row_words, count=2)
        self.state = State(HostGrid(world.shape), HostGrid(world.shape), generation)

        widest = max(_WIDEST_TILE, _TILE_WORDS // (height + 2 * _DEPTH))
        self._across = ceil_div(row_words, widest)
        self._words = ceil_div(row_words, self._across)
        self._down = ceil_div(height, _TILE_WORDS // (self._words + 2))
        self._rows = ceil_div(height, self._down)
        self._tile, self._calls = _one_generation(
            world.rule, self._rows + 2 * _DEPTH, self._words + 2
        )

    def _pass(self, generations: int, pacer: Pacer) -> None:
        tiles = self._down * self._across
        for first, count in pacer.slices(tiles, self._tile.size * generations):
            for index in range(first, first + count):
                down, across = divmod(index, self._across)
                self._advance_tile(down * self._rows, across * self._words, generations)
        self.state = self.state.swapped(generations)

    def _advance_tile(self, top: int, left: int, generations: int) -> None:
        self._load(top - _DEPTH, left - 1)
        outside = [] if self._world.wraps else self._border(top - _DEPTH, left - 1)
        for _ in range(generations):
            for part, mask in outside:
                part &= mask
            for ufunc, arguments in self._calls:
                ufunc(*arguments)
        target = self.state.spare.words[top : top + self._rows, left : left + self._words]
        rows, words = target.shape
        target[:] = self._tile[_DEPTH : _DEPTH + rows, 1 : 1 + words]
        last_word, last_bit = divmod(self._world.shape[1], 64)
        target[:, last_word - left :] &= (1 << last_bit) - 1

    def _load(self, top: int, left: int) -> None:
        """Fill the tile from a torus, starting at row `top` and word `left`."""
        height, width = self._world.shape
        source, tile = self.state.current.words, self._tile
        rows = np.arange(top, top + len(tile)) % height
        part = source[rows, max(left, 0) : left + tile.shape[1]]
        start = max(-left, 0)
        tile[:, start : start + part.shape[1]] = part
        tile[:, start + part.shape[1] :] = 0
        if not self._world.wraps:
            return
        for first_ghost in (-_DEPTH, width):
            word, bit = divmod(first_ghost - 64 * left, 64)
            if 0 <= word < tile.shape[1]:
                x = np.arange(first_ghost, first_ghost + _DEPTH) % width
                cells = source[rows[:, None], x // 64] >> (x % 64).astype(np.uint64) & 1
                ghosts = pack(cells.astype(np.uint8), bit)[:, : tile.shape[1] - word]
                tile[:, word] &= (1 << bit) - 1
                tile[:, word : word + ghosts.shape[1]] |= ghosts

    def _border(self, top: int, left: int) -> list[tuple[Words, np.uint64]]:
        """The parts of the tile that lie just outside the board, and what to keep of each."""
        height, width = self._world.shape
        tile, nothing = self._tile, np.uint64(0)
        parts = [(tile[y - top], nothing) for y in (-1, height) if 0 <= y - top < len(tile)]
        for word, bit in ((-1, 0), divmod(width, 64)):
            if 0 <= word - left < tile.shape[1]:
                parts.append((tile[:, word - left], np.uint64((1 << bit) - 1)))
        return parts


def _one_generation(rule: Rule, rows: int, pitch: int) -> tuple[Words, list[Call]]:
    """A tile, and calls that advance it. Seen as one long row, it needs no strided access."""
    size = rows * pitch
    padded = _aligned(size + 16)
    before, cells, after = (padded[8 + shift : 8 + shift + size] for shift in (-1, 0, 1))
    left, right, parity, majority, temporary = (_aligned(size) for _ in range(5))
    one, sixty_three = np.uint64(1), np.uint64(63)
    calls: list[Call] = [
        (np.left_shift, (cells, one, left)),
        (np.right_shift, (before, sixty_three, temporary)),
        (np.bitwise_or, (left, temporary, left)),
        (np.right_shift, (cells, one, right)),
        (np.left_shift, (after, sixty_three, temporary)),
        (np.bitwise_or, (right, temporary, right)),
        (np.bitwise_xor, (left, right, parity)),
        (np.bitwise_and, (left, right, majority)),
        (np.bitwise_and, (parity, cells, temporary)),
        (np.bitwise_or, (majority, temporary, majority)),
        (np.bitwise_xor, (parity, cells, parity)),
    ]

    above, own, below = (slice(y * pitch, size - (2 - y) * pitch) for y in range(3))
    inputs = {"own.left": left[own], "own.centre": cells[own], "own.right": right[own]}
    for name, part in (("own", own), ("partner", above), ("other", below)):
        inputs |= {f"{name}.parity": parity[part], f"{name}.majority": majority[part]}
    inputs["pair_parity"] = temporary[own]
    calls.append((np.bitwise_xor, (parity[own], parity[above], temporary[own])))
    calls += schedule(circuit(rule), inputs, cells[own], lambda: _aligned(size - 2 * pitch))
    return cells.reshape(rows, pitch), calls


def _aligned(size: int) -> Words:
    """Zeros that start on a cache line, so that no vector straddles two."""
    words = np.zeros(size + 7, np.uint64)
    start = -words.ctypes.data % 64 // 8
    return words[start : start + size]
