"""From a file or a name to a board: its size, rule and edges, and where the pattern goes."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from gpuca import checkpoint
from gpuca.errors import FileError, InputError, explaining_os_errors
from gpuca.life.catalogue import built_in
from gpuca.life.engine import Engine
from gpuca.life.files import Header, golly, reading
from gpuca.life.pattern import Pattern
from gpuca.life.rule import Rule
from gpuca.life.spellings import CONWAY, RuleLike, parse_rule
from gpuca.life.start import Start
from gpuca.life.storing import stored_start
from gpuca.life.world import World, checked_boundary, checked_shape, parse_grid, rule_and_grid
from gpuca.media import npy
from gpuca.output import PathLike, as_path
from gpuca.paths import exists, is_folder
from gpuca.quantities import format_size
from gpuca.region import Region, ShapeLike


def load(
    source: PathLike,
    shape: ShapeLike | None = None,
    rule: RuleLike | None = None,
    boundary: str | None = None,
) -> Start:
    """What the caller gives overrides what the file says."""
    if checkpoint.is_checkpoint(path := as_path(source)):
        if any(each is not None for each in (shape, rule, boundary)):
            raise InputError(f"{path} is a checkpoint, whose size, rule and boundary are fixed")
        return stored_start(path)
    given, given_grid = (None, None) if rule is None else rule_and_grid(rule)
    header, pattern, own_rule, grid = _read(path, given, excuses=given is not None)
    if (world := named_world(given or own_rule, given_grid or grid, shape, boundary)) is None:
        raise InputError(
            f"{path} holds a {format_size(pattern.extent.shape)} pattern and names no board for "
            "it; give one with --size, or shape= in Python"
        )

    is_own_grid = grid is not None and grid.shape == world.shape
    origins = [golly.origin(header, world)]
    if not is_own_grid and not world.is_plane:
        has_a_place = header.position or (header.shape and golly.is_centred(header.shape, world))
        origins = origins * bool(has_a_place) + [centred(pattern.extent, world)]
    fitting = [each for each in origins if world.limits.holds(pattern.extent.moved(*each))]
    if not fitting:
        placed = " where the file puts it" * (is_own_grid or world.is_plane)
        remedy = "; give a larger --size, or shape= in Python" * (not world.is_plane)
        raise InputError(
            f"the {format_size(pattern.extent.shape)} pattern in {path} does not fit on {world}"
            f"{placed}{remedy}"
        )
    pattern.check(world, str(path))

    def fill(engine: Engine) -> None:
        engine.put_all(pattern.moved(*fitting[0]).pieces())
        # A file holds differences from the background; a bounded board holds the cells themselves.
        if world.is_bounded and own_rule.background(header.generation):
            for window in engine.windows(world.limits):
                window.grid.invert()

    return Start(world, fill, header.generation, comments=header.comments)


def to_place(source: PathLike, world: World) -> tuple[Pattern, Rule | None]:
    """A file's cells for a board that has a rule already, and the rule that the file names."""
    header, pattern, rule, _ = _read(path := as_path(source), world.rule, excuses=False)
    if world.is_bounded and rule.background(header.generation):
        raise InputError(f"{path} has a live background, under B0; load it, and place that board")
    return pattern, rule if header.rule else None


def _read(
    path: Path, given: Rule | None, excuses: bool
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

    try:
        text = _text(path)
        if text is None:
            pattern = Pattern.from_array(npy.read(path), (given or CONWAY).states)
            grid = World(checked_shape(pattern.extent.shape), CONWAY, "torus")
            return Header(pattern.extent.shape), pattern, CONWAY, grid
        header, pattern = reading.parse(text, states_under)
        header.comments, rule = reading.comments(text), rule_of(header)
        return header, pattern, rule, parse_grid((header.rule or "").partition(":")[2], rule)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _text(path: Path) -> str | None:
    """None for an array. A file comes before a built-in pattern of the same name."""
    with explaining_os_errors("read", path):
        if (is_folder(path) or not exists(path)) and (text := built_in(str(path))):
            return text
        if not exists(path) and str(path) == path.stem:
            raise FileError(
                f"cannot read {path}: no file or built-in pattern has that name; "
                "`gpuca life --patterns` lists them"
            )
        with path.open("rb") as file:
            is_array = file.peek().startswith(np.lib.format.MAGIC_PREFIX)
            return None if is_array else reading.read_text(file, path)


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
