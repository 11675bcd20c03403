"""From a board to a file, in the format that its suffix names."""

import gzip
import io
import math
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

from gpuca.bits.packing import pack
from gpuca.bits.scaling import Scaling
from gpuca.bits.sparse import Sparse
from gpuca.core.files import PathLike, as_path, check_writable, checked_suffix, replacing
from gpuca.core.region import NOWHERE, Region, RegionLike
from gpuca.core.team import Team
from gpuca.devices import check_host_room
from gpuca.errors import InputError
from gpuca.jobs import checkpoint
from gpuca.life import arrays
from gpuca.life.boards.base import Board
from gpuca.life.files import PatternHeader, macrocell, plain, rle, state
from gpuca.life.picture import grey_strips, visible
from gpuca.life.rules import Rule
from gpuca.life.topology import Topology
from gpuca.media import npy, stills

_TEXT = (".rle", ".cells", ".mc")
_MOST_SHRINKING = 1000  # by gzip
SUFFIXES = (*_TEXT, ".npy", *stills.SUFFIXES, *checkpoint.SUFFIXES)


class Output:
    """A file to be written. Making one checks all that can be checked beforehand."""

    def __init__(
        self,
        path: PathLike,
        topology: Topology,
        rule: Rule,
        region: RegionLike,
        scale: float | None,
        team: Team,
    ) -> None:
        self._path, self._team, self._scale = as_path(path), team, scale
        self._is_zipped = unzipped(self._path) != self._path
        self._format = checked_suffix("write", unzipped(self._path), SUFFIXES)
        self._region = None if region is None else topology.region(region)
        self._is_whole = self._region in (None, topology.limits)
        self._check(self._region or topology.around(NOWHERE))
        if self._format in checkpoint.SUFFIXES and not self._is_whole:
            raise InputError(
                f"cannot write {path}: a checkpoint holds the whole board, not a region"
            )
        if self._format == ".cells" and rule.states > 2:
            raise InputError(f"cannot write {path}: .cells holds only two states; use .rle")
        if self._format in _TEXT:
            _check_fits_text(f"write {path}", topology, rule, self._is_whole)

    def _check(self, region: Region) -> None:
        size = math.prod(region.shape) * (self._format in (".npy", ".cells"))
        check_writable(self._path, self._team, size // _MOST_SHRINKING if self._is_zipped else size)
        if self._format in stills.SUFFIXES:
            self._picture = Scaling.scaled(visible(region), self._scale)

    def write(self, board: Board, seed: int | None, comments: str) -> None:
        if self._format in checkpoint.SUFFIXES:
            with checkpoint.writing(self._path, state.KIND, self._team) as writer:
                state.store(writer, board, seed, comments)
            return
        region = self._region or board.whole()
        self._check(region)
        if self._format in stills.SUFFIXES:
            stills.write(self._path, *grey_strips(self._picture, board), self._team)
            return
        with replacing(self._path, self._team) as file:
            if self._format == ".npy":
                npy.write(
                    file,
                    region.shape,
                    np.uint8,
                    map(partial(arrays.cells, board), region.tiles()),
                )
            else:
                zipped = self._is_zipped and gzip.GzipFile("", "wb", 6, file, mtime=0)
                with zipped or nullcontext(file) as target:
                    _write_text(cast(BinaryIO, target), self._format, board, self._region, comments)


def as_rle(board: Board, given: RegionLike, comments: str) -> str:
    region = None if given is None else board.topology.region(given)
    _check_fits_text(
        "give RLE", board.topology, board.rule, region in (None, board.topology.limits)
    )
    _write_text(file := io.BytesIO(), ".rle", board, region, comments)
    return file.getvalue().decode()


def _check_fits_text(action: str, topology: Topology, rule: Rule, is_whole: bool) -> None:
    holds_b0 = topology.is_plane or (
        topology.boundary.wraps and (is_whole or not topology.is_bounded)
    )
    if rule.has_b0 and not holds_b0:
        raise InputError(
            f"cannot {action}: a pattern file can hold a B0 rule only on a whole torus or the "
            "unbounded plane; save the whole board as .ckpt, which keeps its rule"
        )


def _write_text(
    file: BinaryIO, kind: str, board: Board, part: Region | None, comments: str
) -> None:
    topology, states, region = board.topology, board.rule.states, part or board.whole()
    (y, x), rule = (
        topology.middle,
        str(board.rule) + topology.golly_suffix * (part in (None, topology.limits)),
    )
    header = PatternHeader(
        region.shape, rule, (region.top - y, region.left - x), board.generation, comments
    )
    # A file holds differences from the background; a bounded board holds the cells themselves.
    inverted = topology.is_bounded and board.rule.background(board.generation)
    pieces = _inverted(board, region) if inverted else board.pieces(region)
    pieces = (piece.moved(-region.top, -region.left) for piece in pieces)
    if kind == ".cells":
        tiles = (
            (arrays.cells(board, t) ^ inverted, t.right == region.right) for t in region.tiles()
        )
        plain.write_cells(file, header, tiles)
    elif kind == ".rle":
        rle.write(file, header, pieces, states)
    else:
        squares = math.prod(region.shape) // (64 if states == 2 else 1)
        leaves = squares if inverted else min(board.population(), squares)
        check_host_room("writing a macrocell file", macrocell.BYTES_A_LEAF * leaves)
        if board.team.is_first:
            macrocell.write(file, header, pieces, states)
        else:
            deque(pieces, maxlen=0)  # it hands over its cells, and keeps none


def unzipped(path: Path) -> Path:
    """Without the .gz of a pattern file."""
    is_zipped = path.name.lower().endswith(tuple(f"{suffix}.gz" for suffix in _TEXT))
    return path.with_suffix("") if is_zipped else path


def _inverted(board: Board, region: Region) -> Iterator[Sparse]:
    for tile in region.tiles():
        yield Sparse.from_region(
            pack(arrays.cells(board, tile) ^ np.uint8(1), tile.left % 64)[None], tile
        )
