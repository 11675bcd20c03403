"""What `gpuca eca` prints."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpuca import ECA, Cycle, ElementaryRule

_WIDEST_ROW_GIVEN, _MOST_DIGITS_SHOWN = 4096, 100


def summary(rows: ECA, found: dict[str, Any], rate: float, seconds: float) -> dict[str, Any]:
    """The facts of one row stand at the top level; a batch's are listed in `rows`."""
    count = math.prod(rows.shape[:-1])
    rules = np.reshape(rows.rule, -1)
    populations = np.reshape(rows.population, -1)
    columns = {"population": populations.tolist(), "density": (populations / rows.width).tolist()}
    if rows.width <= _WIDEST_ROW_GIVEN:
        columns["cells"] = _digits(rows.to_numpy().reshape(count, -1))
    if "column" in found:
        columns["column"] = _digits(found["column"].reshape(-1, count).T)
    if "block_entropy" in found:
        columns["block_entropy"] = np.reshape(found["block_entropy"], -1).tolist()
    if "cycle" in found:
        columns["cycle"] = [each and each._asdict() for each in _flattened(found["cycle"])]

    starts, known = count // len(rules), {n: _known(n) for n in set(rules.tolist())}
    each = [
        known[rules[index // starts]]
        | {"start": index % starts}
        | {name: values[index] for name, values in columns.items()}
        for index in range(count)
    ]
    return {
        "generation": rows.generation,
        "width": rows.width,
        "boundary": rows.boundary,
        "seed": rows.seed,
        **({"rows": each} if len(rows.shape) > 1 else each[0]),
        "device": rows.device,
        "seconds": seconds,
        "cell_updates_per_second": rate,
    }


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


def as_sentences(results: dict[str, Any]) -> str:
    facts = [f"width {results['width']}", results["boundary"]]
    facts += [f"seed {results['seed']}"] if results["seed"] is not None else []
    if rate := results["cell_updates_per_second"]:
        facts.append(f"{rate:.2e} cell updates/s")
    heading = f"Generation {results['generation']} ({', '.join(facts)})"
    if "rows" not in results:
        return "\n".join([str(ElementaryRule(results["rule"])), heading, *_phrases(results)])
    lines, several_starts = [heading], results["rows"][-1]["start"] > 0
    for row in results["rows"]:
        label = (
            f"Rule {row['rule']:3}, class {row['class']}"
            + f", start {row['start']}" * several_starts
        )
        lines.append(f"{label}: {'; '.join(_phrases(row))}")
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
