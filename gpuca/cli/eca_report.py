"""What `gpuca eca` prints."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca import ECA, Cycle, ElementaryRule

_MOST_CELLS_GIVEN, _MOST_DIGITS_SHOWN, _MOST_ROWS_SHOWN = 1 << 20, 100, 256


class Summary(NamedTuple):
    of_run: dict[str, Any]
    rules: list[int]
    of_rows: dict[str, list[Any]]
    """Each has a value for every row: all the starts of the first rule, then of the next."""
    is_batch: bool


def summary(rows: ECA, found: dict[str, Any], rate: float, seconds: float) -> Summary:
    count, populations = math.prod(rows.shape[:-1]), np.reshape(rows.population, -1)
    of_rows = {"population": populations.tolist(), "density": (populations / rows.width).tolist()}
    if count * rows.width <= _MOST_CELLS_GIVEN:
        of_rows["cells"] = _digits(rows.to_numpy().reshape(count, -1))
    if "column" in found:
        of_rows["column"] = _digits(found["column"].reshape(-1, count).T)
    if "block_entropy" in found:
        of_rows["block_entropy"] = np.reshape(found["block_entropy"], -1).tolist()
    if "cycle" in found:
        of_rows["cycle"] = [each and each._asdict() for each in _flattened(found["cycle"])]
    of_run = {name: getattr(rows, name) for name in ("generation", "width", "boundary", "seed")}
    of_run |= {"device": rows.device, "seconds": seconds, "cell_updates_per_second": rate}
    return Summary(of_run, np.reshape(rows.rule, -1).tolist(), of_rows, len(rows.shape) > 1)


def as_object(results: Summary) -> dict[str, Any]:
    known = [_known(rule) for rule in results.rules]
    lists = {name: [each[name] for each in known] for name in known[0]} | results.of_rows
    return results.of_run | {n: each if results.is_batch else each[0] for n, each in lists.items()}


def _known(number: int) -> dict[str, Any]:
    rule = ElementaryRule(number)
    return {
        "rule": number,
        "table": rule.table,
        "mirror": rule.mirror,
        "complement": rule.complement,
        "equivalents": rule.equivalents,
        "class": rule.wolfram_class,
    }


def _digits(rows: NDArray[np.uint8]) -> list[str]:
    return [row.tobytes().decode() for row in rows + ord("0")]


def _flattened(cycles: Any) -> list[Cycle | None]:
    return (
        [c for each in cycles for c in _flattened(each)] if isinstance(cycles, list) else [cycles]
    )


def as_sentences(results: Summary) -> str:
    run, count = results.of_run, len(results.of_rows["population"])
    facts = [f"width {run['width']}", run["boundary"]]
    facts += [f"seed {run['seed']}"] if run["seed"] is not None else []
    if rate := run["cell_updates_per_second"]:
        facts.append(f"{rate:.2e} cell updates/s")
    lines, starts = (
        [f"Generation {run['generation']} ({', '.join(facts)})"],
        count // len(results.rules),
    )
    for index in range(min(count, _MOST_ROWS_SHOWN)):
        rule = ElementaryRule(results.rules[index // starts])
        phrases = _phrases({name: values[index] for name, values in results.of_rows.items()})
        if not results.is_batch:
            return "\n".join([str(rule), *lines, *phrases])
        start = f", start {index % starts}" if starts > 1 else ""
        lines.append(
            f"Rule {rule.number:3}, class {rule.wolfram_class}{start}: {'; '.join(phrases)}"
        )
    if count > _MOST_ROWS_SHOWN:
        lines.append(f"... and {count - _MOST_ROWS_SHOWN:,} more rows, which --json gives")
    return "\n".join(lines)


def _phrases(row: dict[str, Any]) -> list[str]:
    phrases = [f"population {row['population']}, density {row['density']:.4g}"]
    if 0 < len(row.get("cells", "")) <= _MOST_DIGITS_SHOWN:
        phrases.append(f"cells {row['cells']}")
    if column := row.get("column"):
        shown = column[:_MOST_DIGITS_SHOWN] + "..." * (len(column) > _MOST_DIGITS_SHOWN)
        phrases.append(f"column {shown} ({column.count('1'):,} ones in {len(column):,})")
    if "block_entropy" in row:
        phrases.append(f"block entropy {row['block_entropy']:.4f} bits")
    if "cycle" in row:
        phrases.append(_cycle_phrase(Cycle(**row["cycle"]) if row["cycle"] else None))
    return phrases


def _cycle_phrase(cycle: Cycle | None) -> str:
    if cycle is None:
        return "no cycle within the limit (see --limit)"
    parts = [f"transient {cycle.transient}"] + [f"period {cycle.period}"] * bool(cycle.period)
    if cycle.shift:
        way = "right" if cycle.shift > 0 else "left"
        every = f"{cycle.steps} steps" if cycle.steps > 1 else "step"
        parts.append(f"moves {abs(cycle.shift)} {way} every {every}")
    return ", ".join(parts)
