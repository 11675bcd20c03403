"""What a job leaves: a summary, and a folder of files."""

import itertools
import json
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from gpuca.core.files import check_writable, exists, replacing
from gpuca.errors import InputError, explaining_os_errors, option
from gpuca.jobs import Run, checkpoint
from gpuca.tierra.batch import Tierra
from gpuca.tierra.report import check_report
from gpuca.version import VERSION

_FIGURES, _SUMMARY = "figures.csv", "run.json"
_GENOTYPES, _GENOMES, _REPORT = "genotypes.csv", "genebank", "report.html"
_THAT_TELL_A_RUN = ("seeds", "params", "varied", "inoculum")
_SHOWN = ("NumCells", "NumGenotypes", "NumSizes", "AvgSize", "Generations", "Births", "Deaths")
_MOST_NAMED = 10


class ResultsFolder:
    def __init__(self, path: Path, batch: Tierra, has_report: bool, run: Run) -> None:
        """It is made and claimed, unless the results could not be written there."""
        self.path, self._batch, self._has_report, self._run = path, batch, has_report, run
        if path.exists() and not path.is_dir():
            raise InputError(f"the output is a folder, and {path} is a file")
        if not path.exists() and path.suffix.lower() in (".csv", ".json", *checkpoint.SUFFIXES):
            raise InputError(f"the output is a folder, not {path}; see also {option('checkpoint')}")
        has_bank = bool(batch.params["GeneBnker"].any())
        for name, is_written, cause in (
            (_GENOTYPES, has_bank, "genebank"),
            (_REPORT, has_report, "report"),
        ):
            if (path / name).exists() and not is_written:
                raise InputError(
                    f"{path / name} is from another run, and would be mixed with this one's files; "
                    f"choose another folder, remove it, or replace it with {option(cause)}"
                )
        with explaining_os_errors("create", path):
            path.mkdir(parents=True, exist_ok=True)
        run.claim(path, as_folder=True)
        for name in (_FIGURES, _SUMMARY, *[_GENOTYPES] * has_bank):
            check_writable(path / name, run.team)
        if has_bank and (path / _GENOMES).is_file():
            raise InputError(f"{path / _GENOMES} is a file, and is wanted as a folder")
        if has_report:
            check_report(path / _REPORT, run.team)

    def checksum(self) -> int | None:
        """It tells the results that are there from others; None if there are none."""
        with explaining_os_errors("read", self.path):
            names = _FIGURES, _SUMMARY, _GENOTYPES, _REPORT
            files = [self.path / name for name in names if exists(self.path / name)]
            if not (
                files := files
                or list(itertools.islice(self.path.glob(f"{_GENOMES}/soup-*/*.tie"), 1))
            ):
                return None
            sizes = repr([(path.name, path.stat().st_size) for path in files]).encode()
            record = self.path / _SUMMARY
            return zlib.crc32(sizes + (record.read_bytes() if record in files else b""))

    def is_from_earlier(self) -> bool:
        """Whether its results could be what these soups wrote, when their job was last stopped."""
        own = summary_of(self._batch, 0, 1)
        try:
            written = json.loads((self.path / _SUMMARY).read_bytes())
            is_alike = all(written[name] == own[name] for name in _THAT_TELL_A_RUN)
            return is_alike and written["instructions"] <= own["instructions"]
        except FileNotFoundError:
            return True
        except (OSError, ValueError, LookupError, TypeError):
            return False

    def write(self, summary: dict[str, Any], is_partial: bool) -> None:
        batch, team, note = self._batch, self._run.team, self._run.monitor.note
        prefix = team.from_one(self._partial_prefix) if is_partial else ""
        figures, record, genotypes, genomes, page = (
            self.path / f"{prefix}{name}"
            for name in (_FIGURES, _SUMMARY, _GENOTYPES, _GENOMES, _REPORT)
        )
        batch.save(figures)
        with replacing(record, team) as file:
            file.write(json.dumps(summary).encode())
        note(f"Wrote {figures} and {record}")
        if "genotypes" in summary:
            batch.genebank.save(genotypes)
            batch.genebank.save_genomes(genomes)
            note(
                f"Wrote {genotypes}"
                + " and the extracted genomes" * int(batch.params["DiskBank"].any())
            )
        if self._has_report:
            batch.save_report(page)
            note(f"Wrote {page}")

    def _partial_prefix(self) -> str:
        """For the files of a run that stopped short, so that they replace no others."""
        prefixes = ("partial-" if n == 1 else f"partial-{n}-" for n in itertools.count(1))
        return next(each for each in prefixes if not exists(self.path / f"{each}{_FIGURES}"))


def summary_of(batch: Tierra, earlier: int, seconds: float) -> dict[str, Any]:
    """What run.json holds. `earlier` instructions had been run before those seconds."""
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
        "version": VERSION,
        "device": batch.device,
        "seconds": seconds,
        "instructions_per_second": (int(stats["InstExe"].sum()) - earlier) / seconds,
    }


def overview(batch: Tierra) -> str:
    """A few lines for a terminal."""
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
