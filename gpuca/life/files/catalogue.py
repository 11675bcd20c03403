"""Well-known patterns of B3/S23, as RLE."""

from gpuca.core.quantities import plain_name

PATTERNS = {
    "still lifes": {
        "block": "2o$2o",
        "beehive": "b2o$o2bo$b2o",
        "loaf": "b2o$o2bo$bobo$2bo",
        "boat": "2o$obo$bo",
        "ship": "2o$obo$b2o",
        "tub": "bo$obo$bo",
        "pond": "b2o$o2bo$o2bo$b2o",
        "eater": "2o$obo$2bo$2b2o",
    },
    "oscillators": {
        "blinker": "3o",
        "toad": "b3o$3o",
        "beacon": "2o$2o$2b2o$2b2o",
        "clock": "2bo$obo$bobo$bo",
        "pulsar": "2b3o3b3o2$o4bobo4bo$o4bobo4bo$o4bobo4bo$2b3o3b3o2$2b3o3b3o$o4bobo4bo$o4bobo4bo$"
        "o4bobo4bo2$2b3o3b3o",
        "figure-eight": "3o$3o$3o$3b3o$3b3o$3b3o",
        "pentadecathlon": "2bo4bo$2ob4ob2o$2bo4bo",
        "queen-bee-shuttle": "9bo$7bobo$6bobo$2o3bo2bo11b2o$2o4bobo11b2o$7bobo$9bo",
    },
    "spaceships": {
        "glider": "bo$2bo$3o",
        "lwss": "bo2bo$o$o3bo$4o",
        "mwss": "3bo$bo3bo$o$o4bo$5o",
        "hwss": "3b2o$bo4bo$o$o5bo$6o",
        "loafer": "b2o2bob2o$o2bo2b2o$bobo$2bo$8bo$6b3o$5bo$6bo$7b2o",
        "copperhead": "b2o2b2o$3b2o$3b2o$obo2bobo$o6bo2$o6bo$b2o2b2o$2b4o2$3b2o$3b2o",
    },
    "guns and puffers": {
        "gosper-glider-gun": "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$"
        "2o8bo3bob2o4bobo$10bo5bo7bo$11bo3bo$12b2o",
        "simkin-glider-gun": "2o5b2o$2o5b2o2$4b2o$4b2o5$22b2ob2o$21bo5bo$21bo6bo2b2o$21b3o3bo3b2o$"
        "26bo4$20b2o$20bo$21b3o$23bo",
        "puffer-train": "3bo$4bo$o3bo$b4o4$o$b2o$2bo$2bo$bo3$3bo$4bo$o3bo$b4o",
        "switch-engine": "6bo$4bob2o$4bobo$4bo$2bo$obo",
    },
    "methuselahs": {
        "r-pentomino": "b2o$2o$bo",
        "b-heptomino": "ob2o$3o$bo",
        "century": "2b2o$3o$bo",
        "diehard": "6bo$2o$bo3b3o",
        "acorn": "bo$3bo$2o2b3o",
        "rabbits": "o3b3o$3o2bo$bo",
        "bunnies": "o5bo$2bo3bo$2bo2bobo$bobo",
        "iwona": "14b3o6$2bo$3b2o$3bo14bo$18bo$18bo$19bo$18b2o$7b2o$8bo5$2o$bo",
        "lidka": "10b3o2$11b2obo$12bobo$14bo2$bo$obo$bo",
    },
}

_BY_NAME = {plain_name(name): rle for kind in PATTERNS.values() for name, rle in kind.items()}
_BY_NAME |= dict.fromkeys(("gun", "glidergun", "gospergun"), _BY_NAME["gosperglidergun"])


def built_in(name: str) -> str | None:
    """The text of a file that holds it."""
    rle = _BY_NAME.get(plain_name(name))
    return rle and f"{rle}!"
