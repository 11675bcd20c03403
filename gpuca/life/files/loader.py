"""From a file or a name to a setup: its size, rule and edges, and where the pattern goes."""

import io
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from gpuca.core.quantities import format_size
from gpuca.core.region import ShapeLike
from gpuca.errors import InputError, advice, explaining_os_errors
from gpuca.jobs import checkpoint
from gpuca.life.boards.base import Board
from gpuca.life.files import PatternHeader, formats, is_centred, origin, pictures, sources
from gpuca.life.files.sources import Source
from gpuca.life.files.state import stored_setup
from gpuca.life.pattern import Pattern
from gpuca.life.rules import Rule
from gpuca.life.rules.notation import CONWAY, RuleLike, parse_rule
from gpuca.life.setup import Setup
from gpuca.life.topology import (
    TORUS,
    Topology,
    checked_shape,
    overridden,
    parse_grid,
    rule_and_grid,
)
from gpuca.media import npy


def load(
    source: Source,
    shape: ShapeLike | None = None,
    rule: RuleLike | None = None,
    boundary: str | None = None,
) -> Setup:
    """What the caller gives overrides what the file says."""
    if not sources.is_source(source):
        raise InputError(
            f"a pattern is given by its path, name, text or file, not by {source!r:.80}"
        )
    with explaining_os_errors("read", name := sources.name_of(source)):
        path = sources.path_of(source)
    if path and checkpoint.is_checkpoint(path) and not checkpoint.is_some_other_zip(path):
        if any(each is not None for each in (shape, rule, boundary)):
            raise InputError(f"{path} is a checkpoint, whose size, rule and boundary are fixed")
        return stored_setup(path)
    given, given_grid = (None, None) if rule is None else rule_and_grid(rule)
    header, pattern, own_rule, grid = _read(source, given, excuses=given is not None)
    if (topology := overridden(given_grid or grid, shape, boundary)) is None:
        raise InputError(
            f"{name} holds a {format_size(pattern.extent.shape)} pattern and names no board for it"
            + advice(python="give one with shape=", command="give one with --size")
        )

    is_own_grid = grid is not None and grid.sides == topology.sides
    origins = [origin(header, topology)]
    if not is_own_grid and not topology.is_plane:
        has_a_place = header.position or (header.shape and is_centred(header.shape, topology))
        origins = origins * bool(has_a_place) + [topology.centring(pattern.extent)]
    fitting = [each for each in origins if topology.limits.holds(pattern.extent.moved(*each))]
    if not fitting:
        placed = " where the file puts it" * (is_own_grid or topology.is_plane)
        remedy = advice(python="give a larger shape=", command="give a larger --size") * (
            not topology.is_plane
        )
        raise InputError(
            f"the {format_size(pattern.extent.shape)} pattern in {name} does not fit on {topology}"
            f"{placed}{remedy}"
        )
    pattern.check(topology, given or own_rule, name)

    def fill(board: Board) -> None:
        board.put_all(pattern.moved(*fitting[0]).pieces())
        # A file holds differences from the background; a bounded board holds the cells themselves.
        if topology.is_bounded and own_rule.background(header.generation):
            for window in board.windows(topology.limits):
                window.grid.invert()

    return Setup(topology, given or own_rule, fill, header.generation, comments=header.comments)


def to_place(source: Source, topology: Topology, used: Rule) -> tuple[Pattern, Rule | None]:
    """A file's cells for a board that has a rule already, and the rule that the file names."""
    header, pattern, rule, _ = _read(source, used, excuses=False)
    if topology.is_bounded and rule.background(header.generation):
        raise InputError(
            f"{sources.name_of(source)} has a live background, under B0"
            + advice(python="load it, and place that board")
        )
    return pattern, rule if header.rule else None


def _read(
    source: Source, given: Rule | None, excuses: bool
) -> tuple[PatternHeader, Pattern, Rule, Topology | None]:
    """With the file's own rule and grid. `excuses` lets through a rule that cannot be run."""

    def rule_of(header: PatternHeader) -> Rule:
        try:
            return parse_rule((header.rule or "").partition(":")[0] or "Life")
        except InputError:
            if not excuses:
                raise
            return CONWAY

    def states_under(header: PatternHeader) -> int:
        return max(rule_of(header).states, (given or CONWAY).states)

    name = sources.name_of(source)
    try:
        with explaining_os_errors("read", name), sources.opened(source) as file:
            if sources.start_of(file).startswith(np.lib.format.MAGIC_PREFIX):
                pattern = Pattern.from_array(_array_in(source, file), (given or CONWAY).states)
                grid = Topology(TORUS, *checked_shape(pattern.extent.shape))
                return PatternHeader(pattern.extent.shape), pattern, CONWAY, grid
            if sources.start_of(file).startswith(pictures.SIGNATURES):
                return *pictures.read(file), CONWAY, None
            text = formats.read_text(file)
        header, pattern = formats.parse(text, states_under)
        header.comments, rule = formats.comments(text), rule_of(header)
        return header, pattern, rule, parse_grid((header.rule or "").partition(":")[2], rule)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _array_in(source: Source, file: BinaryIO) -> NDArray[Any]:
    path = sources.path_of(source)
    return npy.read(path if path and not isinstance(file, io.BytesIO) else file)
