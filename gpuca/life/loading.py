"""From a file or a name to a board: its size, rule and edges, and where the pattern goes."""

import io
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from gpuca import checkpoint
from gpuca.errors import InputError, advice, explaining_os_errors
from gpuca.life.engine import Engine
from gpuca.life.files import Header, golly, opening, pictures, reading
from gpuca.life.files.opening import Source
from gpuca.life.pattern import Pattern
from gpuca.life.rule import Rule
from gpuca.life.spellings import CONWAY, RuleLike, parse_rule
from gpuca.life.start import Start
from gpuca.life.storing import stored_start
from gpuca.life.world import World, checked_boundary, checked_shape, parse_grid, rule_and_grid
from gpuca.media import npy
from gpuca.quantities import format_size
from gpuca.region import Region, ShapeLike


def load(
    source: Source,
    shape: ShapeLike | None = None,
    rule: RuleLike | None = None,
    boundary: str | None = None,
) -> Start:
    """What the caller gives overrides what the file says."""
    if not opening.is_source(source):
        raise InputError(
            f"a pattern is given by its path, name, text or file, not by {source!r:.80}"
        )
    with explaining_os_errors("read", name := opening.name_of(source)):
        path = opening.path_of(source)
    if path and checkpoint.is_checkpoint(path) and not checkpoint.is_some_other_zip(path):
        if any(each is not None for each in (shape, rule, boundary)):
            raise InputError(f"{path} is a checkpoint, whose size, rule and boundary are fixed")
        return stored_start(path)
    given, given_grid = (None, None) if rule is None else rule_and_grid(rule)
    header, pattern, own_rule, grid = _read(source, given, excuses=given is not None)
    if (world := named_world(given or own_rule, given_grid or grid, shape, boundary)) is None:
        raise InputError(
            f"{name} holds a {format_size(pattern.extent.shape)} pattern and names no board for it"
            + advice(python="give one with shape=", command="give one with --size")
        )

    is_own_grid = grid is not None and grid.shape == world.shape
    origins = [golly.origin(header, world)]
    if not is_own_grid and not world.is_plane:
        has_a_place = header.position or (header.shape and golly.is_centred(header.shape, world))
        origins = origins * bool(has_a_place) + [centred(pattern.extent, world)]
    fitting = [each for each in origins if world.limits.holds(pattern.extent.moved(*each))]
    if not fitting:
        placed = " where the file puts it" * (is_own_grid or world.is_plane)
        remedy = advice(python="give a larger shape=", command="give a larger --size") * (
            not world.is_plane
        )
        raise InputError(
            f"the {format_size(pattern.extent.shape)} pattern in {name} does not fit on {world}"
            f"{placed}{remedy}"
        )
    pattern.check(world, name)

    def fill(engine: Engine) -> None:
        engine.put_all(pattern.moved(*fitting[0]).pieces())
        # A file holds differences from the background; a bounded board holds the cells themselves.
        if world.is_bounded and own_rule.background(header.generation):
            for window in engine.windows(world.limits):
                window.grid.invert()

    return Start(world, fill, header.generation, comments=header.comments)


def to_place(source: Source, world: World) -> tuple[Pattern, Rule | None]:
    """A file's cells for a board that has a rule already, and the rule that the file names."""
    header, pattern, rule, _ = _read(source, world.rule, excuses=False)
    if world.is_bounded and rule.background(header.generation):
        raise InputError(
            f"{opening.name_of(source)} has a live background, under B0"
            + advice(python="load it, and place that board")
        )
    return pattern, rule if header.rule else None


def _read(
    source: Source, given: Rule | None, excuses: bool
) -> tuple[Header, Pattern, Rule, World | None]:
    """With the file's own rule and grid. `excuses` lets through a rule that cannot be run."""

    def rule_of(header: Header) -> Rule:
        try:
            return parse_rule((header.rule or "").partition(":")[0] or "Life")
        except InputError:
            if not excuses:
                raise
            return CONWAY

    def states_under(header: Header) -> int:
        return max(rule_of(header).states, (given or CONWAY).states)

    name = opening.name_of(source)
    try:
        with explaining_os_errors("read", name), opening.opened(source) as file:
            if opening.start_of(file).startswith(np.lib.format.MAGIC_PREFIX):
                pattern = Pattern.from_array(_array_in(source, file), (given or CONWAY).states)
                grid = World(checked_shape(pattern.extent.shape), CONWAY, "torus")
                return Header(pattern.extent.shape), pattern, CONWAY, grid
            if opening.start_of(file).startswith(pictures.SIGNATURES):
                return *pictures.read(file), CONWAY, None
            text = reading.read_text(file)
        header, pattern = reading.parse(text, states_under)
        header.comments, rule = reading.comments(text), rule_of(header)
        return header, pattern, rule, parse_grid((header.rule or "").partition(":")[2], rule)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _array_in(source: Source, file: BinaryIO) -> NDArray[Any]:
    path = opening.path_of(source)
    return npy.read(path if path and not isinstance(file, io.BytesIO) else file)


def named_world(
    rule: Rule, grid: World | None, shape: ShapeLike | None, boundary: str | None
) -> World | None:
    """`shape` and `boundary` override the grid's. None if it has edges, but nothing says where."""
    edges = None if boundary is None else checked_boundary(boundary)
    grid = None if grid is None or grid.is_plane else grid
    if edges == "unbounded" or (edges is None and grid is None and shape is None):
        if shape is not None:
            raise InputError("the unbounded plane has no size; leave out the size or the boundary")
        return World((0, 0), rule, "unbounded")
    if shape is not None:
        return World(checked_shape(shape), rule, edges or (grid.boundary if grid else "torus"))
    return grid and replace(grid, rule=rule, boundary=edges or grid.boundary)


def centred(extent: Region, world: World) -> tuple[int, int]:
    y, x = golly.middle(world)
    return y - extent.rows // 2 - extent.top, x - extent.columns // 2 - extent.left
