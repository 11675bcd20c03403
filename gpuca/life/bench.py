"""Life's part of `gpuca bench`."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from numpy.typing import ArrayLike

from gpuca.core.quantities import format_size
from gpuca.core.timing import Measurement, best_seconds, require_equal
from gpuca.devices import HOST, Device
from gpuca.life.automaton import Life
from gpuca.life.topology import checked_shape

_WHOLE_PASSES = 128  # generations; a multiple of every device's depth for B3/S23
_SOUP_GENERATIONS = 256
_CHECKED_CELLS = 1 << 22


def measure(device: Device, shape: tuple[int, int] | None, seconds: float) -> Iterator[Measurement]:
    """Check each kernel against NumPy, then time it for about `seconds`."""
    rows, columns = shape = checked_shape(shape or default_shape(device))
    ragged = (rows, columns + 37)
    for kernel, size, rule, boundary in (
        ("step B3/S23, torus", shape, "B3/S23", "torus"),
        ("step B3/S23, dead border", shape, "B3/S23", "dead"),
        ("step B36/S23, torus", shape, "B36/S23", "torus"),
        ("step B2-a/S12, torus", shape, "B2-a/S12", "torus"),
        ("step 345/2/4, torus", shape, "345/2/4", "torus"),
        ("step B3/S23, odd width", ragged, "B3/S23", "torus"),
    ):
        life = Life.random(size, seed=1, rule=rule, boundary=boundary, device=device)
        _check_step(kernel, life)
        rate = update_rate(life.step, size, seconds)
        del life  # or two boards would need room at once
        yield Measurement("life", kernel, format_size(size), rate, "cell updates/s")

    soup, kernel = partial(Life.random, seed=1, boundary="unbounded"), "step B3/S23, unbounded"
    _check(kernel, device, shape, soup, lambda life: life.step(_WHOLE_PASSES + 7).to_numpy())
    # The soup spreads, so each is timed over the same generations, and rated by its first size.
    steps = (partial(soup(shape, device=device).step, _SOUP_GENERATIONS) for _ in range(2))
    rate = (
        rows
        * columns
        * _SOUP_GENERATIONS
        / min(map(partial(best_seconds, budget=0, least_runs=1), steps))
    )
    yield Measurement("life", kernel, format_size(shape), rate, "cell updates/s")

    make = partial(Life.random, density=0.3, seed=1)

    def timed(kernel: str, action: Callable[[], object]) -> Measurement:
        rate = rows * columns / best_seconds(action, seconds)
        return Measurement("life", kernel, format_size(shape), rate, "cells/s")

    _check("random fill", device, shape, make, Life.to_numpy)
    yield timed("random fill", partial(make, shape, device=device))
    life = make(shape, device=device)
    looks: dict[str, Callable[[Life], ArrayLike]] = {
        "population": lambda life: life.population,
        "block counts": lambda life: life.block_counts(32),
    }
    for kernel, look in looks.items():
        _check(kernel, device, shape, make, look)
        yield timed(kernel, partial(look, life))


def default_shape(device: Device) -> tuple[int, int]:
    return (65536, 65536) if device.is_gpu else (4096, 4096)


def update_rate(step: Callable[[int], object], shape: tuple[int, int], seconds: float) -> float:
    """Cell updates a second, in the best of several calls that each take a good part of that."""
    generations = _WHOLE_PASSES
    step(generations)
    while best_seconds(partial(step, generations), 0, 1) < seconds / 8:
        generations *= 2
    return math.prod(shape) * generations / best_seconds(partial(step, generations), seconds)


def _check_step(kernel: str, life: Life) -> None:
    """Compare a strip of the very board that is timed, away from where it was cut out."""
    (rows, columns), generations = life.shape, _WHOLE_PASSES + 7
    height = min(rows, 2 * generations + max(_CHECKED_CELLS // columns, 1))
    strip = (rows - height, 0, height, columns)
    reference = Life(life.to_numpy(strip), life.rule, life.boundary, device=HOST)
    inner = slice(None) if height == rows else slice(generations, -generations)
    ours = life.step(generations).to_numpy(strip)[inner]
    require_equal(ours, reference.step(generations).to_numpy()[inner], kernel, life.device)


def _check(
    kernel: str,
    device: Device,
    shape: tuple[int, int],
    make: Callable[..., Life],
    result: Callable[[Life], ArrayLike],
) -> None:
    """Compare on a board as wide as the timed one, but short enough for NumPy."""
    sample = (min(shape[0], max(_CHECKED_CELLS // shape[1], 1)), shape[1])
    ours, reference = (result(make(sample, device=each)) for each in (device, HOST))
    require_equal(ours, reference, kernel, device.name)
