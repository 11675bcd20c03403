"""Every example in the manual runs, and every link leads somewhere."""

import importlib
import os
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

from gpuca import Life
from gpuca.cli import main
from tests.conftest import device_names
from tests.processes import ROOT, environment

pytestmark = pytest.mark.on_a_device

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# .ci/run has these, or the same job; and tests/cli/test_commands.py has bench.
ELSEWHERE = r"python3 -m venv .*|ci/test|python -m ci\.check_cuda|.* gpuca bench --device NAME"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.exhaustive
@pytest.mark.example
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for program in blocks(page, "python"):
        exec(program, {})
    for line in "".join(blocks(page, "sh")).splitlines():
        if match := re.match(r"python -m (benchmarks\.\w+)", line):  # a test may not time anything
            result = CliRunner().invoke(importlib.import_module(match[1]).main, "--help")
        elif match := re.fullmatch(r"(\.venv/bin/)?gpuca (.*)", line):
            if match[1] and device_names() == ["numpy"]:  # these are full-sized jobs
                continue
            result = CliRunner().invoke(main, match[2])
        else:
            assert re.fullmatch(ELSEWHERE, line)
            continue
        assert result.exit_code == 0, result.output


def test_the_slurm_script_starts_a_job_and_then_resumes_it(tmp_path):
    """Its srun starts one process, on a smaller job."""
    srun = tmp_path / "srun"
    srun.write_text(
        f'#!/bin/bash\nexec "{sys.executable}" -m $(sed "s/1048576/64/;s/10M/9/" <<<$@)'
    )
    srun.chmod(0o700)
    (script,) = blocks(ROOT / "docs/large-runs.md", "bash")
    variables = environment(PATH=f"{tmp_path}:{os.environ['PATH']}", GPUCA_DEVICE="numpy")
    for is_resumed in False, True:
        result = subprocess.run(
            ["bash", "-c", script], cwd=tmp_path, env=variables, capture_output=True, check=True
        )
        assert (b"already finished" in result.stderr) == is_resumed
    assert Life.load(tmp_path / "job.ckpt", device="numpy").generation == 9
    assert (tmp_path / "board.png").exists()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
