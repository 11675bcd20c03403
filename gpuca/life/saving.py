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

from gpuca import checkpoint
from gpuca.bits.packing import pack
from gpuca.bits.picture import Picture
from gpuca.bits.sparse import Sparse
from gpuca.devices import check_host_room
from gpuca.errors import InputError
from gpuca.life import looking, storing
from gpuca.life.engine import Engine
from gpuca.life.files import Header, golly, macrocell_writer, plain, rle_writer
from gpuca.life.picture import grey_strips, visible
from gpuca.life.world import World
from gpuca.media import npy, stills
from gpuca.output import PathLike, as_path, check_writable, checked_suffix, replacing
from gpuca.region import NOWHERE, Region, RegionLike

_TEXT = (".rle", ".cells", ".mc")
_MOST_SHRINKING = 1000  # by gzip
SUFFIXES = (*_TEXT, ".npy", *stills.SUFFIXES, *checkpoint.SUFFIXES)


class Output:
    """A file to be written. Making one checks all that can be checked beforehand."""

    def __init__(self, path: PathLike, world: World, region: RegionLike, scale: float | None):
        self._path, self._world, self._scale = as_path(path), world, scale
        self._is_zipped = unzipped(self._path) != self._path
        self._format = checked_suffix("write", unzipped(self._path), SUFFIXES)
        self._region = None if region is None else world.region(region)
        self._is_whole = self._region in (None, world.limits)
        self._check(self._region or world.around(NOWHERE))
        if self._format in checkpoint.SUFFIXES and not self._is_whole:
            raise InputError(
                f"cannot write {path}: a checkpoint holds the whole board, not a region"
            )
        if self._format == ".cells" and world.rule.states > 2:
            raise InputError(f"cannot write {path}: .cells holds only two states; use .rle")
        if self._format in _TEXT:
            _check_fits_text(f"write {path}", world, self._is_whole)

    def _check(self, region: Region) -> None:
        size = math.prod(region.shape) * (self._format in (".npy", ".cells"))
        check_writable(self._path, size // _MOST_SHRINKING if self._is_zipped else size)
        if self._format in stills.SUFFIXES:
            self._picture = Picture.scaled(visible(region), self._scale)

    def write(self, engine: Engine, seed: int | None, comments: str) -> None:
        if self._format in checkpoint.SUFFIXES:
            with checkpoint.writing(self._path, storing.KIND) as writer:
                storing.store(writer, engine, seed, comments)
            return
        region = self._region or engine.whole()
        self._check(region)
        if self._format in stills.SUFFIXES:
            stills.write(self._path, *grey_strips(self._picture, engine))
            return
        with replacing(self._path) as file:
            if self._format == ".npy":
                npy.write(
                    file,
                    region.shape,
                    np.uint8,
                    map(partial(looking.cells, engine), region.tiles()),
                )
            else:
                zipped = self._is_zipped and gzip.GzipFile("", "wb", 6, file, mtime=0)
                with zipped or nullcontext(file) as target:
                    _write_text(
                        cast(BinaryIO, target), self._format, engine, self._region, comments
                    )


def as_rle(engine: Engine, given: RegionLike, comments: str) -> str:
    region = None if given is None else engine.world.region(given)
    _check_fits_text("give RLE", engine.world, region in (None, engine.world.limits))
    _write_text(file := io.BytesIO(), ".rle", engine, region, comments)
    return file.getvalue().decode()


def _check_fits_text(action: str, world: World, is_whole: bool) -> None:
    holds_b0 = world.is_plane or (world.wraps and (is_whole or not world.is_bounded))
    if world.rule.has_b0 and not holds_b0:
        raise InputError(
            f"cannot {action}: a pattern file can hold a B0 rule only on a whole torus or the "
            "unbounded plane; save the whole board as .ckpt, which keeps its rule"
        )


def _write_text(
    file: BinaryIO, kind: str, engine: Engine, part: Region | None, comments: str
) -> None:
    world, (y, x), states = engine.world, golly.middle(engine.world), engine.world.rule.states
    region, rule = (
        part or engine.whole(),
        world.golly_rule if part in (None, world.limits) else str(world.rule),
    )
    header = Header(
        region.shape, rule, (region.top - y, region.left - x), engine.generation, comments
    )
    # A file holds differences from the background; a bounded board holds the cells themselves.
    inverted = world.is_bounded and world.rule.background(engine.generation)
    pieces = _inverted(engine, region) if inverted else engine.pieces(region)
    pieces = (piece.moved(-region.top, -region.left) for piece in pieces)
    if kind == ".cells":
        tiles = (
            (looking.cells(engine, t) ^ inverted, t.right == region.right) for t in region.tiles()
        )
        plain.write_cells(file, header, tiles)
    elif kind == ".rle":
        rle_writer.write(file, header, pieces, states)
    else:
        squares = math.prod(region.shape) // (64 if states == 2 else 1)
        leaves = squares if inverted else min(engine.population(), squares)
        check_host_room("writing a macrocell file", macrocell_writer.BYTES_A_LEAF * leaves)
        if engine.team.is_first:
            macrocell_writer.write(file, header, pieces, states)
        else:
            deque(pieces, maxlen=0)  # it hands over its cells, and keeps none


def unzipped(path: Path) -> Path:
    """Without the .gz of a pattern file."""
    is_zipped = path.name.lower().endswith(tuple(f"{suffix}.gz" for suffix in _TEXT))
    return path.with_suffix("") if is_zipped else path


def _inverted(engine: Engine, region: Region) -> Iterator[Sparse]:
    for tile in region.tiles():
        yield Sparse.from_region(
            pack(looking.cells(engine, tile) ^ np.uint8(1), tile.left % 64)[None], tile
        )
