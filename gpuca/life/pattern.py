"""Cells that are to go on a board. They are measured first, and spelled out only if they fit."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from numpy.typing import ArrayLike

from gpuca.bits.arrays import ArrayPattern
from gpuca.bits.sparse import Sparse
from gpuca.core.quantities import format_size, one_of, whole_number
from gpuca.core.region import Region
from gpuca.devices import check_host_room
from gpuca.devices.arrays import Array
from gpuca.errors import InputError
from gpuca.life.boards.base import Board
from gpuca.life.engines.tiles import TILE_ROWS
from gpuca.life.rules import Rule
from gpuca.life.topology import Topology

FLIPS = ("horizontal", "vertical")

_BYTES_A_WORD = 64  # on the host, while words are sorted into place


@dataclass(frozen=True)
class Pattern:
    extent: Region
    """Holds all its live cells."""
    pieces: Callable[[], Iterable[Sparse]]
    highest_state: int = 1
    words: int = 0
    """About how many `pieces` holds at once."""
    longest_run: int = 0
    tiles: int = 0
    """The least that it takes on the plane, of 256 cells by TILE_ROWS."""

    @classmethod
    def from_array(cls, cells: ArrayLike, states: int) -> "Pattern":
        array = ArrayPattern(cells, states)
        return cls(array.extent, array.pieces)

    @classmethod
    def from_board(cls, board: Board) -> "Pattern":
        cells = Sparse.joined(board.pieces(board.whole()))
        highest = max((int(piece.states().max()) for piece in cells.pieces()), default=0)
        return cls(cells.extent(), lambda: [cells], highest)

    def moved(self, down: int, right: int) -> "Pattern":
        if self.extent.is_empty:
            return self
        return replace(
            self,
            extent=self.extent.moved(down, right),
            pieces=lambda: (piece.moved(down, right) for piece in self.pieces()),
        )

    def turned(self, rotate: int = 0, flip: str | None = None) -> "Pattern":
        """Flipped, then turned clockwise by `rotate` degrees, with its corner at the origin."""
        turns, flip = _checked_turn(rotate, flip)
        upright, shape = self.moved(-self.extent.top, -self.extent.left), self.extent.shape
        if not turns and not flip:
            return upright

        def pieces() -> Iterator[Sparse]:
            for piece in (part for whole in upright.pieces() for part in whole.pieces()):
                (y, x, states), (rows, columns) = piece.cells(), shape
                y = rows - 1 - y if flip == "vertical" else y
                x = columns - 1 - x if flip == "horizontal" else x
                for _ in range(turns):
                    y, x, rows, columns = x, rows - 1 - y, columns, rows
                yield Sparse.from_cells(y, x, states, len(piece.words))

        extent = Region(0, 0, *(shape[::-1] if turns % 2 else shape))
        words = max(self.words, self.longest_run * (turns % 2))
        return replace(self, extent=extent, pieces=lambda: [Sparse.joined(pieces())], words=words)

    def check(self, topology: Topology, rule: Rule, name: str) -> None:
        """Refuse it, unless it suits the rule and the host's memory."""
        if self.highest_state >= rule.states:
            raise InputError(
                f"{name} has cells in state {self.highest_state}, but the rule {rule} has "
                f"only {rule.states} states"
            )
        # The plane has two grids, and needs about as many tiles again for the margins.
        tiles = max(self.tiles, self.longest_run // 256) * topology.is_plane
        size = max(_BYTES_A_WORD * self.words, 2 * 2 * tiles * 32 * TILE_ROWS) * rule.layers
        check_host_room(f"the {format_size(self.extent.shape)} pattern in {name}", size)


def turned_array(cells: Array, rotate: int, flip: str | None) -> Array:
    """As `Pattern.turned`; a view, wherever the array is."""
    turns, flip = _checked_turn(rotate, flip)
    cells = cells[:: -1 if flip == "vertical" else 1, :: -1 if flip == "horizontal" else 1]
    for _ in range(turns):
        cells = cells[::-1].T
    return cells


def _checked_turn(rotate: int, flip: str | None) -> tuple[int, str | None]:
    turns, rest = divmod(whole_number(rotate, "rotate", -360, 360) % 360, 90)
    if rest:
        raise InputError(f"rotate must be 0, 90, 180 or 270 degrees, not {rotate}")
    return turns, None if flip is None else one_of(flip, "flip", FLIPS)
