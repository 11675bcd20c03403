"""Finding when something that is known to repeat first does so."""

from collections.abc import Callable


def first_repeating[T](
    start: T, period: int, settled: int, later: Callable[[T, int], T], alike: Callable[[T, T], bool]
) -> int:
    """The fewest steps from `start`, at most `settled`, after which it comes back in `period`.

    By bisection, since every later state comes back too. `later` gives an advanced copy.
    """
    early, late = start, later(start, period)
    if alike(early, late):
        return 0
    unsettled = 0
    while half := (settled - unsettled) // 2:
        pair = later(early, half), later(late, half)
        if alike(*pair):
            settled = unsettled + half
        else:
            unsettled, (early, late) = unsettled + half, pair
    return settled
