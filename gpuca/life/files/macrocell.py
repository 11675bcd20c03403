"""Golly's macrocell format: a quadtree, children first, whose equal parts are shared.

With two states, the smallest nodes are squares of 8 cells a side, drawn in text. With more, a node
of level 1 lists four states.
"""

import io
import re
from collections.abc import Iterable
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from gpuca.bits.packing import Words, layer_bits, layers_for
from gpuca.bits.sparse import KEYS_A_ROW, Numbers, Sparse, lowest_and_highest_bits, row_and_column
from gpuca.core.region import NOWHERE, Region
from gpuca.errors import InputError
from gpuca.life.engines.tiles import TILE_ROWS
from gpuca.life.files import PatternHeader, line_of, rule_in, too_large, values_of
from gpuca.life.files.rle import as_life, is_history
from gpuca.life.pattern import Pattern
from gpuca.life.topology import REACH

LEAF_LEVEL = 3
QUADRANTS = np.array([[0, 0, 1, 1], [0, 1, 0, 1]])
"""The row and the column of each child."""

_BLOCK_LEVEL = 6  # whose rows are single words
_HIGHEST_LEVEL = 62
_LEAVES_A_PIECE = 1 << 14
_LINES = re.compile(
    r"(?:\s*+(?:(?:[.*]{0,8}+\$){1,8}+[.*]{0,8}+|[.*]{1,8}+|[0-9]{1,9}+(?:[ \t]++[0-9]{1,9}+){4})"
    r"[^\S\n]*+(?:\n|\Z))*+\s*+"
)


def read(text: str) -> tuple[PatternHeader, Pattern]:
    header = PatternHeader(rule=rule_in(text, "#R"), position=(0, 0))
    for generation in values_of(r"#(?:G|g(?= *[0-9]))", text):
        header.read_generation(generation)
    body = re.sub(r"\[M2\].*|#.*", "", text)
    if (stop := _LINES.match(body).end()) < len(body):  # type: ignore[union-attr]
        raise InputError(f"{line_of(body, stop)} is not a macrocell node; is the file cut off?")
    if not text.rstrip(" \t").endswith("\n") and not body.rstrip()[-1:].isdigit():
        raise InputError("the last line is not a whole node; is the file cut off?")
    tree = _Tree([line.strip() for line in body.split("\n") if line.strip()])
    if (ours := re.match(r"\[M2\] \(gpuca, level ([0-9]{1,2})", text)) and tree.levels[-1] < int(
        ours[1]
    ):
        raise InputError("the last node is not the whole pattern; is the file cut off?")
    if is_history(header.rule):
        header.rule = as_life(header.rule)
        tree.children[tree.levels == 1] %= 2
    return header, tree.pattern()


class _Tree:
    """Node 0 is an empty square of any size."""

    def __init__(self, lines: list[str]) -> None:
        is_leaf = np.array([False, *(line[0] in ".*$" for line in lines)])
        listed = "\n".join(["0 0 0 0 0", *(line for line in lines if line[0] not in ".*$")])
        table = np.zeros((len(is_leaf), 5), np.int64)
        table[~is_leaf], table[is_leaf, 0] = np.loadtxt(io.StringIO(listed), np.int64), LEAF_LEVEL
        self.levels, self.children = table[:, 0], table[:, 1:]
        self._leaves = np.zeros(len(table), np.uint64)
        drawn = [line for line in lines if line[0] in ".*$"]
        pieces = (drawn[at : at + _LEAVES_A_PIECE] for at in range(0, len(drawn), _LEAVES_A_PIECE))
        self._leaves[is_leaf] = np.concatenate([self._leaves[:0], *map(_leaves, pieces)])
        self._lowest = LEAF_LEVEL if drawn else 1
        self._check(np.flatnonzero(~is_leaf)[1:])

    def _check(self, listed: Numbers) -> None:
        if self.levels.max() > _HIGHEST_LEVEL:
            raise too_large()
        parents = listed[self.levels[listed] != 1]
        children, levels = self.children[parents], self.levels[parents, None]
        fits = self.levels.take(children, mode="clip") == levels - 1
        sound = (levels > self._lowest) & (children < parents[:, None]) & (fits | (children == 0))
        squares = self.levels == 1
        bad_squares = squares & ((self.children > 255).any(axis=1) | (self._lowest != 1))
        if len(bad := np.append(parents[~sound.all(axis=1)], np.flatnonzero(bad_squares))):
            raise InputError(f"node {bad.min()} is not made of earlier nodes of half its size")
        if len(np.union1d(children, 0)) < len(self.levels) - 1:
            raise InputError("the last node does not hold all the others; is the file cut off?")

    def pattern(self) -> Pattern:
        root = int(self.levels[-1])
        if not root:
            return Pattern(NOWHERE, list)
        highest = int(self.children[self.levels == 1].max(initial=1))
        level = min(root, _BLOCK_LEVEL)
        blocks = self._blocks(level, layers_for(highest + 1))
        words, firsts, lasts = self._measured(level, blocks[0])
        if not words[-1]:
            return Pattern(NOWHERE, list)
        half = 1 << root - 1
        corner = np.array([1 - half, -half])  # the south-east quadrant starts at x = 0, y = 1
        extent = Region.between(*(corner + firsts[-1]).tolist(), *(corner + lasts[-1] + 1).tolist())
        if max(-extent.top, -extent.left, extent.bottom, extent.right) > 2 * REACH:
            raise too_large()

        def pieces() -> list[Sparse]:
            nodes, corners = np.array([len(self.levels) - 1]), corner[:, None]
            for size in reversed(range(level, root)):
                live = np.flatnonzero(words[children := self.children[nodes].ravel()])
                quadrants = corners[:, :, None] + (QUADRANTS[:, None] << size)
                nodes, corners = children[live], quadrants.reshape(2, -1)[:, live]
            ranks = self._ranks(level)[nodes]
            which, rows = np.nonzero((blocks[0] != 0)[ranks])
            keys = (corners[0, which] + rows) * KEYS_A_ROW + (corners[1, which] >> 6)
            cells = Sparse.merged([(keys, blocks[:, ranks[which], rows])])
            return [cells.moved(0, int(corners[1, 0] % 64))]  # a small root straddles two words

        return Pattern(extent, pieces, highest, int(words[-1]), tiles=self._tiles(level, blocks[0]))

    def _tiles(self, level: int, blocks: Words) -> int:
        halves = blocks.reshape(len(blocks), -1, min(TILE_ROWS, blocks.shape[1]))
        tiles = np.count_nonzero(halves.any(axis=2), axis=1)[self._ranks(level)].astype(float)
        for size in range(level, self.levels[-1]):
            nodes = np.flatnonzero(self.levels == size + 1)
            rows = tiles[self.children[nodes]].reshape(-1, 2, 2)
            # Squares side by side may share their tiles, until they are a tile wide.
            tiles[nodes] = (rows.max(axis=2) if 1 << size < 256 else rows.sum(axis=2)).sum(axis=1)
        return int(tiles[-1])

    def _ranks(self, level: int) -> Numbers:
        """Each node's number among those of one level, or else 0."""
        return np.where(self.levels == level, (self.levels == level).cumsum(), 0)

    def _blocks(self, level: int, layers: int) -> Words:
        """The cells of the nodes of one level, by layer, rank and row."""
        if self._lowest == LEAF_LEVEL:
            leaves = np.append(self._leaves[0], self._leaves[self.levels == LEAF_LEVEL])
            words, done = leaves.view(np.uint8).reshape(1, -1, 8).astype(np.uint64), LEAF_LEVEL
        else:
            states = np.arange(256, dtype=np.uint8)[:, None]
            words, done = np.array([layer_bits(states, p) for p in range(layers)], np.uint64), 0
        for size in range(done, level):
            children = np.vstack([self.children[0], self.children[self.levels == size + 1]])
            parts = words[:, self._ranks(size)[children] if size else children]
            words = parts[:, :, ::2] | parts[:, :, 1::2] << np.uint64(1 << size)
            words = words.reshape(layers, len(children), -1)
        return words

    def _measured(self, level: int, blocks: Words) -> tuple[NDArray[np.float64], Numbers, Numbers]:
        """For each node from `level` up: the words it takes, and its first and last live cells."""
        ranks, far = self._ranks(level), 1 << _HIGHEST_LEVEL
        words = np.count_nonzero(blocks, axis=1)[ranks].astype(float)
        rows = (blocks != 0).astype(np.uint64) << np.arange(blocks.shape[1], dtype=np.uint64)
        lines = np.bitwise_or.reduce([rows, blocks], axis=2).T
        firsts, lasts = (ends[ranks] for ends in lowest_and_highest_bits(lines))
        for size in range(level, self.levels[-1]):
            nodes = np.flatnonzero(self.levels == size + 1)
            children, offsets = self.children[nodes], QUADRANTS.T << size
            words[nodes], is_live = words[children].sum(axis=1), words[children, None] > 0
            firsts[nodes] = np.where(is_live, firsts[children] + offsets, far).min(axis=1)
            lasts[nodes] = np.where(is_live, lasts[children] + offsets, -far).max(axis=1)
        return words, firsts, lasts


def _leaves(lines: list[str]) -> Words:
    """Each has its rows in its bytes."""
    data = np.frombuffer("\n".join(["", *lines, ""]).encode(), np.uint8)
    ends = np.flatnonzero(data <= ord("$"))
    is_start = data[ends] == ord("\n")
    leaves = is_start.cumsum() - 1
    rows = np.arange(len(ends)) - np.flatnonzero(is_start)[leaves]
    lengths = np.diff(ends, append=len(data))
    cells = np.flatnonzero(data == ord("*"))
    bits = (64 * leaves + 8 * rows - ends - 1).repeat(lengths)[cells] + cells
    if (lengths[rows == 8] > 1).any():
        raise InputError("a macrocell leaf has more than 8 rows")
    flags = np.zeros(64 * len(lines), np.uint8)
    flags[bits] = 1
    return np.packbits(flags, bitorder="little").view(np.uint64)


BYTES_A_LEAF = 160
"""Of host memory, for each square of 8 cells a side or, with more than two states, each cell."""

_ROWS = [f"{n:08b}"[::-1].rstrip("0").translate({48: ".", 49: "*"}) + "$" for n in range(256)]
_LINES_A_PIECE = 1 << 14


def write(file: BinaryIO, header: PatternHeader, pieces: Iterable[Sparse], states: int) -> None:
    """The pieces' origin is at the header's position."""
    top, left = header.position or (0, 0)
    cells = Sparse.joined(piece.moved(top - 1, left) for piece in pieces)
    box = cells.extent()
    root = max(max(-box.top, -box.left, box.bottom, box.right) - 1, 8).bit_length() + 1
    # The level tells a whole file from one that ends with a lesser node.
    level = root if len(cells.keys) else 0
    file.write(f"[M2] (gpuca, level {level})\n#R {header.rule}\n#G {header.generation}\n".encode())
    file.write(header.comment_lines("#C "))
    if not level:
        return
    if states > 2:
        (y, x, values), lowest, written = cells.cells(), 0, 0
        nodes = values.astype(np.int64)
    else:
        (y, x, nodes), lowest = _write_leaves(file, cells), LEAF_LEVEL
        written = int(nodes.max())
    y, x = (each + (1 << root - lowest - 1) for each in (y, x))
    for level in range(lowest + 1, root + 1):
        order = np.lexsort((x >> 1, y >> 1))
        y, x, nodes = y[order], x[order], nodes[order]
        firsts = np.flatnonzero(np.diff(y >> 1, prepend=-1) | np.diff(x >> 1, prepend=-1))
        parents = np.arange(len(firsts)).repeat(np.diff(firsts, append=len(y)))
        children = np.zeros((len(firsts), 4), np.int64)
        children[parents, 2 * (y & 1) + (x & 1)] = nodes
        distinct, which = _distinct(children)
        for piece in _in_pieces(distinct):
            file.write(
                (f"{level} %d %d %d %d\n" * len(piece) % tuple(piece.ravel().tolist())).encode()
            )
        y, x, nodes = y[firsts] >> 1, x[firsts] >> 1, written + 1 + which
        written += len(distinct)


def _write_leaves(file: BinaryIO, cells: Sparse) -> tuple[Numbers, Numbers, Numbers]:
    """Gives the row and column of each square, and its node."""
    rows, columns = row_and_column(cells.keys)
    keys, which = np.unique((rows >> 3) * KEYS_A_ROW + columns, return_inverse=True)
    words = np.zeros((len(keys), 8), np.uint64)
    words[which, rows & 7] = cells.words[0]
    leaves = words.view(np.uint8).reshape(-1, 8, 8).swapaxes(1, 2).ravel().view(np.uint64)
    live = np.flatnonzero(leaves)
    distinct, nodes = np.unique(leaves[live], return_inverse=True)
    texts = np.array([_ROWS, [row + "\n" for row in _ROWS]], object)
    for piece in _in_pieces(distinct[:, None].view(np.uint8)):
        file.write("".join(texts[np.arange(8) // 7, piece].ravel().tolist()).encode())
    rows, columns = row_and_column(keys[live >> 3])
    return rows, 8 * columns + (live & 7), nodes + 1


def _distinct(children: Numbers) -> tuple[Numbers, Numbers]:
    """As np.unique along the first axis, which is many times slower."""
    halves = np.unique(children[:, ::2] << 32 | children[:, 1::2], return_inverse=True)[1]
    _, firsts, which = np.unique(halves[:, 0] << 32 | halves[:, 1], True, True)
    return children[firsts], which


def _in_pieces(lines: Numbers) -> list[Numbers]:
    return np.array_split(lines, len(lines) // _LINES_A_PIECE + 1)
