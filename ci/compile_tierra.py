"""Compile each form of Tierra's kernel once, side by side, or every test worker would do it."""

import multiprocessing
from time import perf_counter

from gpuca import Tierra
from gpuca.tierra.settings.parameters import WATCHES

FORMS = {"plain": {}, "genebank": {"GeneBnker": 1}, "watch bits": dict.fromkeys(WATCHES, 1)}


def compile_form(name):
    start = perf_counter()
    device = Tierra(params=FORMS[name]).device
    print(f"{name}: ready on {device} in {perf_counter() - start:.1f} s", flush=True)


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(len(FORMS)) as pool:
        pool.map(compile_form, FORMS)
