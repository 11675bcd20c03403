"""What `gpuca life` prints."""

import math
from collections.abc import Sequence
from typing import Any

from gpuca import Life
from gpuca.life.world import World
from gpuca.quantities import format_size


def summary(board: Life, world: World, generations: int, seconds: float) -> dict[str, Any]:
    (rows, columns), box = board.shape, board.bounding_box
    where = {"x": box.left, "y": box.top, "width": box.columns, "height": box.rows}
    rate = math.prod(world.shape) * generations / seconds
    return {
        "generation": board.generation,
        "population": board.population,
        "width": columns,
        "height": rows,
        "bounding_box": None if box.is_empty else where,
        "rule": board.rule,
        "boundary": board.boundary,
        "seed": board.seed,
        "device": board.device,
        "seconds": seconds,
        "cell_updates_per_second": rate if world.is_bounded else None,
    }


def of_repeat(repeat: Sequence[Any] | None) -> dict[str, int] | None:
    if repeat is None:
        return None
    first, period, (down, right) = repeat
    return {"first": first, "period": period, "dx": right, "dy": down}


def as_sentences(results: dict[str, Any], world: World) -> str:
    edges = "torus" if world.wraps else "with a dead border"
    facts = ["unbounded" if world.is_plane else f"{format_size(world.shape)} {edges}"]
    facts.append(results["rule"])
    if results["seed"] is not None:
        facts.append(f"seed {results['seed']}")
    if rate := results["cell_updates_per_second"]:
        facts.append(f"{rate:.2e} cell updates/s")
    if not world.is_bounded and (box := results["bounding_box"]):
        facts.append("bounding box {width}x{height}{x:+}{y:+}".format(**box))
    counts = "Generation {generation}: population {population}".format(**results)
    lines = [f"{counts} ({', '.join(facts)})"]
    if "repeat" in results:
        lines.append(_repeat_sentence(results["repeat"], world))
    lines += ["".join(map(str, row)) for row in results.get("neighbours", [])]
    return "\n".join(lines)


def _repeat_sentence(repeat: dict[str, int] | None, world: World) -> str:
    if repeat is None and not world.is_bounded:
        return (
            "It has not repeated. With no edges, a pattern that grows or sheds gliders never does, "
            "however long it runs; one that stays small may yet, and with a --size all do"
        )
    if repeat is None:
        return "It has not repeated; allow more with --generations"
    moves = ", moving by x={dx}, y={dy}" if repeat["dx"] or repeat["dy"] else ""
    return ("It repeats from generation {first} with period {period}" + moves).format(**repeat)
