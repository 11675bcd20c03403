"""Timing in processes of their own."""

import multiprocessing
import os
import subprocess
import sys
from time import perf_counter

import click


def on_cores(cores, function, *arguments):
    """Call a function in a fresh process, since a runtime counts its cores only once."""
    with multiprocessing.get_context("spawn").Pool(1, _confine, (cores,)) as pool:
        return pool.apply(function, arguments)


def _confine(cores):
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
    os.environ["POCL_MAX_PTHREAD_COUNT"] = str(cores)


def time_command(arguments, device, folder, runs=2):
    """Print the seconds and peak memory of the last of several runs of a gpuca command.

    Call it early, because a child's peak memory starts from that of its parent.
    """
    *command, name = [sys.executable, "-m", "gpuca", *arguments.split()]
    for _ in range(runs):
        start = perf_counter()
        with subprocess.Popen(
            [*command, folder / name, *(["--device", device] if device else [])],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
            if status:
                raise click.ClickException(process.stderr.read().decode())
    seconds, peak = perf_counter() - start, usage.ru_maxrss * 1024
    print(f"gpuca {arguments}: {seconds:.2f} s, {peak / 1e9:.2f} GB", flush=True)
