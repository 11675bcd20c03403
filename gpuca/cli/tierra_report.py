"""What `gpuca tierra` writes and prints."""

import itertools
import json
import zlib
from pathlib import Path
from typing import Any

import click
import numpy as np

import gpuca
from gpuca import Genotype, Tierra, checkpoint
from gpuca.cli.claims import claim
from gpuca.cli.job import Job
from gpuca.errors import explaining_os_errors
from gpuca.output import check_writable, replacing
from gpuca.paths import exists
from gpuca.quantities import counted
from gpuca.tierra.report import check_report

_FILES = ("figures.csv", "run.json")
_GENOTYPES, _GENOMES, _REPORT = "genotypes.csv", "genebank", "report.html"
_SHOWN = ("NumCells", "NumGenotypes", "NumSizes", "AvgSize", "Generations", "Births", "Deaths")
_THAT_TELL_A_RUN = ("seeds", "params", "varied", "inoculum")
_MOST_NAMED = 10


def prepare(folder: Path, batch: Tierra, report: bool, replace: bool, job: Job) -> None:
    if folder.exists() and not folder.is_dir():
        raise click.ClickException(f"-o takes a folder, and {folder} is a file")
    if not folder.exists() and folder.suffix.lower() in (".csv", ".json", *checkpoint.SUFFIXES):
        raise click.ClickException(f"-o takes a folder, not {folder}; see also --checkpoint")
    has_bank = bool(batch.params["GeneBnker"].any())
    for name, is_written, option in (_GENOTYPES, has_bank, "genebank"), (_REPORT, report, "report"):
        if (folder / name).exists() and not is_written:
            raise click.ClickException(
                f"{folder / name} is from another run, and would be mixed with this one's files; "
                f"choose another folder, remove it, or replace it with --{option}"
            )
    with explaining_os_errors("create", folder):
        folder.mkdir(parents=True, exist_ok=True)
    claim(folder, is_folder=True)
    _check_no_other_run(folder, batch, replace, job)
    for name in (*_FILES, *[_GENOTYPES] * has_bank):
        check_writable(folder / name)
    if has_bank and (folder / _GENOMES).is_file():
        raise click.ClickException(f"{folder / _GENOMES} is a file, and is wanted as a folder")
    if report:
        check_report(folder / _REPORT)


def _check_no_other_run(folder: Path, batch: Tierra, replace: bool, job: Job) -> None:
    """--replace covers only what was there when the job began."""
    found = job.team.from_one(lambda: _results_in(folder))
    if job.resumed is None:
        job.facts["found"] = found if replace else None
    if found is None or (job.facts.get("writes") and _is_from_earlier(folder, batch)):
        return
    if found != job.facts.get("found"):
        remedy = "move them away" if job.resumed else "choose another, or add --replace"
        raise click.ClickException(f"the folder {folder} holds another run's results; {remedy}")
    click.echo(f"This run will replace the results in {folder}.", err=True)


def _results_in(folder: Path) -> int | None:
    """A checksum that tells them from others."""
    with explaining_os_errors("read", folder):
        files = [folder / name for name in (*_FILES, _GENOTYPES, _REPORT) if exists(folder / name)]
        files += itertools.islice(folder.glob(f"{_GENOMES}/soup-*/*.tie"), 0 if files else 1)
        sizes = repr([(path.name, path.stat().st_size) for path in files]).encode()
        record = folder / _FILES[1]
        return (
            zlib.crc32(sizes + (record.read_bytes() if record in files else b"")) if files else None
        )


def _is_from_earlier(folder: Path, batch: Tierra) -> bool:
    """Whether its results could be what these soups wrote, when their job was last stopped."""
    try:
        written, own = json.loads((folder / _FILES[1]).read_bytes()), _summary(batch, 0, 1)
        is_alike = all(written[name] == own[name] for name in _THAT_TELL_A_RUN)
        return is_alike and written["instructions"] <= own["instructions"]
    except FileNotFoundError:
        return True
    except (OSError, ValueError, LookupError, TypeError):
        return False


def partial_prefix(folder: Path | None) -> str:
    """For the files of a run that stopped short, so that they replace no others."""
    prefixes = ("partial-" if n == 1 else f"partial-{n}-" for n in itertools.count(1))
    return next(each for each in prefixes if not (folder and exists(folder / f"{each}{_FILES[0]}")))


def conclude(
    batch: Tierra,
    earlier: int,
    seconds: float,
    folder: Path | None,
    prefix: str,
    report: bool,
    as_json: bool,
) -> None:
    leaders = batch.genebank.genotypes() if batch.params["GeneBnker"].any() else []
    summary = _summary(batch, earlier, seconds)
    if leaders:
        summary["genotypes"] = [as_object(each) for each in leaders]
    if folder is not None:
        figures, record = (folder / f"{prefix}{name}" for name in _FILES)
        batch.save(figures)
        with replacing(record) as file:
            file.write(json.dumps(summary).encode())
        click.echo(f"Wrote {figures} and {record}", err=True)
        if leaders:
            batch.genebank.save(genotypes := folder / f"{prefix}{_GENOTYPES}")
            batch.genebank.save_genomes(folder / f"{prefix}{_GENOMES}")
            click.echo(
                f"Wrote {genotypes}"
                + " and the extracted genomes" * int(batch.params["DiskBank"].any()),
                err=True,
            )
        if report:
            batch.save_report(page := folder / f"{prefix}{_REPORT}")
            click.echo(f"Wrote {page}", err=True)
    if as_json:
        click.echo(json.dumps(summary))
        return
    seed = "their own seeds" if batch.seed is None else f"seed {batch.seed}"
    rate = summary["instructions_per_second"]
    facts = seed + f", {rate:.2e} instructions/s" * bool(rate)
    click.echo(
        f"{counted(len(batch), 'soup')}, {summary['instructions']:,} instructions ({facts})\n"
        f"{table(batch)}"
    )
    if leaders:
        click.echo(
            "\n".join(
                ["", "Genotype   Soup    Cells  Memory  Errors  Moved  Bits", *map(_line, leaders)]
            )
        )


def as_object(kind: Genotype) -> dict[str, Any]:
    facts = {name: value for name, value in vars(kind).items() if name != "genome"}
    daughters = {name: facts[name] and facts[name]._asdict() for name in ("first", "second")}
    return {"name": kind.name, "id": kind.id, **facts, **daughters, "code": kind.genome.code.hex()}


def _line(kind: Genotype) -> str:
    errors, moved = kind.first[1:3] if kind.first else ("", "")
    return (
        f"{kind.name:8} {kind.soup:6} {kind.population:8,} {kind.memory_share:7.2%} "
        f"{errors:>7} {moved:>6}  {kind.bits}"
    ).rstrip()


def _summary(batch: Tierra, earlier: int, seconds: float) -> dict[str, Any]:
    """`earlier` instructions had been run before those seconds."""
    stats = batch.stats()
    return {
        "soups": len(batch),
        "instructions": int(stats["InstExe"].max()),
        "seed": batch.seed,
        "seeds": batch.seeds.tolist(),
        "status": batch.status.tolist(),
        "stats": {name: values.tolist() for name, values in stats.items()},
        "params": {name: values[0].item() for name, values in batch.params.items()},
        "size_histogram": batch.size_histogram(),
        "varied": {name: values.tolist() for name, values in batch.varied.items()},
        "inoculum": [
            {"address": address, "name": genome.name, "code": genome.code.hex()}
            for address, genome in batch.inoculum()
        ],
        "version": gpuca.__version__,
        "device": batch.device,
        "seconds": seconds,
        "instructions_per_second": (int(stats["InstExe"].sum()) - earlier) / seconds,
    }


def table(batch: Tierra) -> str:
    stats, status = batch.stats(), batch.status
    rows = {"least": np.min, "median": np.median, "most": np.max}
    lines = [" " * 6 + "".join(f"  {name}" for name in _SHOWN)]
    for label, pick in rows.items() if len(batch) > 1 else [("", np.min)]:
        cells = (f"  {pick(stats[name]):{len(name)},.0f}" for name in _SHOWN)  # type: ignore[operator]
        lines.append(f"{label:6}" + "".join(cells))
    for ending in np.unique(status[batch.frozen]):
        which = np.flatnonzero(status == ending)
        named = ", ".join(map(str, which[:_MOST_NAMED])) + ", ..." * (len(which) > _MOST_NAMED)
        lines.append(f"Frozen, having {ending}: {len(which):,} of {len(batch):,} (soup {named})")
    return "\n".join(lines)
