"""Commands whose results must not depend on how they are interrupted or shared out."""

import contextlib
import hashlib
import json
import time

from click.testing import CliRunner

from gpuca.cli import main

SMALL = {
    "life": "life --size 200x101 --seed 1 -g 90 -o a.csv -o a.gif --every 7 -o a.rle -o a.png",
    "life, dying": "life --size 70x33 --seed 1 -g 300 --rule 345/2/4 --boundary dead -o a.npy",
    "life, far": "life --size 33 --seed 1 --rule B03/S23 -g 451 --every 150 -o a.csv -o a.mc",
    "life, repeating": "life --size 12x9 --seed 3 --until-repeat -g 400 -o a.csv",
    "plane": "life acorn -g 300 --every 40 -o a.gif -o a.csv -o a.rle",
    "eca": "eca 30,45,1 --starts 3 --seed 1 --width 9 -g 99 --boundary unbounded -o a.npy -o a.csv",
    "eca, reduced": "eca 30,90,110 --width 900 -g 700 --region 800x600+9+50 --scale 1/7 -o a.png",
    "eca, printed": "eca 30,90,184 --width 14 -g 900 --column 3 --cycle --limit 99 --entropy 2",
    "poster": "lyapunov AB --size 40x90 --iterations 40 --supersample 2 -o a.tif -o a.npy",
    "zoom": "lyapunov AB --size 24 --iterations 20 --zoom 4 --frames 3 --supersample 1 -o a.gif",
    "tierra": "tierra --sweep SoupSize=700,900 --soups 2 --seed 1 -i 60k --watch -o out",
}
_TIMINGS = ("seconds", "cell_updates_per_second", "instructions_per_second", "device")


def without_timings(text):
    return {name: value for name, value in json.loads(text).items() if name not in _TIMINGS}


def results(folder, printed):
    """What was printed, and a hash of every file but the checkpoint."""
    found = {"printed": without_timings(printed)}
    for path in folder.rglob("*"):
        if path.suffix == ".json":
            found[path.name] = without_timings(path.read_text())
        elif path.is_file() and path.suffix != ".ckpt":
            found[str(path.relative_to(folder))] = hashlib.sha256(path.read_bytes()).hexdigest()
    return found


def outcome(folder, command):
    folder.mkdir()
    with contextlib.chdir(folder):
        result = CliRunner().invoke(main, f"{command} --json", catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return results(folder, result.stdout)


def wait_for(path, pause=0.01):
    deadline = time.monotonic() + 60
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(pause)
