"""Compile every kernel with NVRTC, and hold the main loops to their budgets. Needs no GPU.

Run it from the project's root: python -m ci.check_cuda
"""

import base64
import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from importlib.metadata import files
from itertools import product

from cuda.bindings import nvrtc

from gpuca.bits import device_grid
from gpuca.core.quantities import ceil_div
from gpuca.devices.sources import CUDA_OPTIONS, KERNELS, assemble
from gpuca.eca.engines import kernel as eca
from gpuca.life.engines import bands
from gpuca.life.rules import Rule
from gpuca.life.topology import Topology, for_cells
from gpuca.lyapunov.engines import Orbits, kernel
from gpuca.lyapunov.maps import QuadraticForm
from gpuca.lyapunov.setup import preset
from gpuca.tierra.engines import kernel as tierra

LOGIC_BUDGET = 10
STEP_BUDGET = 4
ECA_BUDGET = 2
OTHER_MAKERS_REGISTERS = 128
ECA_ROW = 2**28
BOARD = 65536
H100_MULTIPROCESSORS, REGISTERS_PER_MULTIPROCESSOR = 132, 65536

# Everything else is counted as competing for the logic unit: shifts, compares and adds do.
OTHER_UNITS = re.compile(r"IMAD|SHFL|LD|ST|BRA|BSSY|BSYNC|WARPSYNC|S2U?R|CS2R|NOP|R2UR|U[A-Z]")

# Both boundaries, with Conway's rule, a usual rule, and one with a circuit of the largest size.
BOARDS = [
    for_cells(BOARD, rule, boundary)
    for rule in ("B3/S23", "B36/S23", "B2467/S018")
    for boundary in ("torus", "dead")
]

# The plane, and rules whose Windows are larger. Only their registers are checked.
LARGEST_MAP = "MAP" + base64.b64encode(b"\0" + random.Random(1).randbytes(63)).decode()
OTHER_BOARDS = [
    for_cells(BOARD, rule, boundary)
    for rule, boundary in [
        ("B3/S23", "unbounded"),
        ("B03/S23", "unbounded"),
        ("B2/S34H", "dead"),
        (LARGEST_MAP, "dead"),
        ("/2/3", "dead"),
        ("345/2/4", "unbounded"),
        ("345/2/17", "dead"),
        ("345/2/256", "dead"),
    ]
]

# Both forms of the map, a long word, and one too long to unroll, which has no budget.
ORBITS = [
    Orbits.of(preset(view).changed(word=word).sampling(4), precision)
    for view, word, precision in [
        ("standard", "AB", "float32"),
        ("standard", "AB", "float64"),
        ("zircon", None, "float32"),
        ("founding", "AABAB", "float32"),
        ("founding", "AABAB", "float64"),
        ("standard", "AB" * 15 + "A", "float64"),
        ("standard", "AB" * 200 + "A", "float32"),
    ]
]
ESCAPING = Orbits.of(preset("standard").changed(a=(0, 5)).sampling(4), "float32")


def compile_for(architecture: str, source: str) -> tuple[bytes, dict[str, tuple[int, int]]]:
    """The binary, and each kernel's registers and its bytes of stack and spills."""
    _, program = nvrtc.nvrtcCreateProgram(source.encode(), b"gpuca.cu", 0, [], [])
    cupy_adds = ["--std=c++17", "-ftz=true", "--device-as-default-execution-space"]
    options = [f"-arch={architecture}", *CUDA_OPTIONS, *cupy_adds, "--ptxas-options=-v"]
    (status,) = nvrtc.nvrtcCompileProgram(program, len(options), [o.encode() for o in options])
    log = bytearray(nvrtc.nvrtcGetProgramLogSize(program)[1])
    nvrtc.nvrtcGetProgramLog(program, log)
    if status != nvrtc.nvrtcResult.NVRTC_SUCCESS or b"warning" in log:
        sys.exit(log.decode())
    binary = bytearray(nvrtc.nvrtcGetCUBINSize(program)[1])
    nvrtc.nvrtcGetCUBIN(program, binary)
    reports = re.findall(
        r"entry function '(\w+)'.*?(\d+) bytes stack frame, (\d+) bytes spill stores"
        r".*?Used (\d+) registers",
        log.decode(),
        re.DOTALL,
    )
    usage = {name: (int(used), int(stack) + int(spill)) for name, stack, spill, used in reports}
    return bytes(binary), usage


def listing_of(binary: bytes) -> str:
    wheel = files("nvidia-cuda-nvdisasm") or []
    nvdisasm = next(file for file in wheel if file.name == "nvdisasm").locate()
    with tempfile.NamedTemporaryFile(suffix=".cubin") as file:
        file.write(binary)
        file.flush()
        return subprocess.check_output([nvdisasm, "-c", file.name], text=True)


def loops(binary: bytes, kernel: str) -> list[Counter[str]]:
    """The instructions in each of a kernel's loops."""
    code = listing_of(binary).split(f"\n.text.{kernel}:")[1].split("\n//-----")[0]
    # Out-of-line paths for diverged warps follow the last exit, and jump back into the loop.
    code = code[: code.rindex("EXIT")]
    jumps = re.finditer(r"BRA.*`\((\.L_x_\d+)\)", code)
    bodies = [code[code.find(f"{jump[1]}:") : jump.end()] for jump in jumps]
    return [Counter(re.findall(r"\*/\s+(?:@!?U?P\w+\s+)?([A-Z0-9]+)", body)) for body in bodies]


def logic_per_kept_word(topology: Topology, rule: Rule, binary: bytes, registers: int) -> float:
    """Counts every trip of every thread, halo and idle lanes included, as dealt for an H100."""
    shape = bands.CUDA_SHAPE
    loop = max(loops(binary, "life_pass"), key=Counter.total)
    logic = sum(count for name, count in loop.items() if not OTHER_UNITS.match(name))
    per_group = shape.group_size * ceil_div(registers, 8) * 8
    resident = H100_MULTIPROCESSORS * (REGISTERS_PER_MULTIPROCESSOR // per_group)
    dealt = bands.best_plan(topology, shape, "cuda", resident)
    threads = dealt.groups * shape.group_size
    trips = ceil_div(dealt.band_rows + 2 * shape.depth, shape.batch)
    share = threads * trips / (BOARD * BOARD / 32 * shape.depth)
    print(
        f"{rule!s:14} {topology.boundary.name:6} depth {shape.depth}, {registers} registers: "
        f"{logic * share:5.2f} logic and {loop.total() * share:5.2f} in all a kept word; "
        f"loop {dict(loop.most_common(5))}"
    )
    return logic * share


def instructions_a_step(orbits: Orbits, binary: bytes, registers: int) -> float:
    """In the loop over measured laps: the shortest that holds a lap's arithmetic."""
    least = orbits.lap * (2 if isinstance(orbits.form, QuadraticForm) else 3)
    loop = min(
        (
            loop
            for loop in loops(binary, "lyapunov_pixels")
            if sum(loop[name] for name in ("FFMA", "FMUL", "DFMA", "DMUL")) >= least
        ),
        key=Counter.total,
    )
    print(
        f"{orbits.word[:12]:12} ({len(orbits.word):2} letters) {orbits.precision} "
        f"{type(orbits.form).__name__:13}, {registers} registers: "
        f"{loop.total() / orbits.lap:.2f} instructions a step; loop {dict(loop.most_common(4))}"
    )
    return loop.total() / orbits.lap


def eca_instructions(rule: int | None, binary: bytes, registers: int) -> float:
    """For each kept word and step, with halos, in the loop of two steps as dealt for an H100."""
    shape = eca.CUDA_SHAPE
    pairs = [loop for loop in loops(binary, "eca_pass") if loop["SHFL"] == 4]
    loop = min(pairs, key=Counter.total)
    resident = H100_MULTIPROCESSORS * (
        REGISTERS_PER_MULTIPROCESSOR // (32 * ceil_div(registers, 8) * 8)
    )
    depth = eca.best_depth(shape, ECA_ROW, 1, resident)
    count = loop.total() / 2 * shape.tiling(ECA_ROW, depth, 1)[-1] * shape.lanes / (ECA_ROW / 32)
    print(
        f"ECA rule {rule}, depth {depth}, {registers} registers: {count:.2f} instructions a kept "
        f"word; loop {dict(loop.most_common(4))}"
    )
    return count


def registers_as_on_opencl(topology: Topology, rule: Rule, counts: bool) -> int:
    """Of Life's shape for OpenCL GPUs, with neither shuffles nor a named logic instruction."""
    shape = bands.OPENCL_GPU_SHAPE.suited_to(rule)
    source = assemble(
        bands.FILES, {"GROUP_SIZE": shape.group_size, **shape.constants(topology, rule, counts)}
    )
    for text in ((KERNELS / name).read_text() for name in ("words.h", "lanes.h")):
        source = source.replace(text, text.replace("defined(__CUDACC__)", "0"))
    return compile_for("sm_90", source)[1]["life_pass"][0]


def main() -> None:
    programs = [(None, ("probe.cl",), {}), (None, device_grid.FILES, {})]
    programs += [(w, bands.FILES, bands.CUDA_SHAPE.constants(*w)) for w in BOARDS]
    programs += [
        (
            f"{rule}{topology.golly_suffix}",
            bands.FILES,
            bands.CUDA_SHAPE.suited_to(rule).constants(topology, rule, counts),
        )
        for topology, rule in OTHER_BOARDS
        for counts in (False, True)
    ]
    programs += [(None, bands.FILES, bands.CUDA_SHAPE.constants(*BOARDS[1], counts=True))]
    programs += [(o, kernel.FILES, kernel.constants(o, lanes=1)) for o in (*ORBITS, ESCAPING)]
    programs += [
        (None, kernel.FILES, kernel.constants(o, lanes=1, pauses=True)) for o in ORBITS[:2]
    ]
    programs += [
        (None, tierra.FILES, {**tierra.constants(observed, observed), "GROUP_SIZE": tierra.WARP})
        for observed in (False, True)
    ]
    programs += [
        (rule, eca.FILES, {**eca.CUDA_SHAPE.constants(rule, records), "GROUP_SIZE": 32})
        for rule, records in [(30, False), (110, False), (None, False), (None, True)]
    ]
    faults, compiled = [], set()
    for architecture in ("sm_75", "sm_90"):
        for case, sources, constants in programs:
            source = assemble(sources, {"GROUP_SIZE": bands.CUDA_SHAPE.group_size, **constants})
            binary, usage = compile_for(architecture, source)
            compiled |= set(usage)
            faults += [
                f"{kernel} uses {spilled} bytes of stack and spills on {architecture} {case!r:.200}"
                for kernel, (_, spilled) in usage.items()
                if spilled
            ]
            if architecture == "sm_90" and case in BOARDS:
                logic = logic_per_kept_word(*case, binary, usage["life_pass"][0])
                if case is BOARDS[0] and logic > LOGIC_BUDGET:
                    faults.append(f"{logic:.2f} logic instructions exceed {LOGIC_BUDGET}")
            if architecture == "sm_90" and constants.get("RECORDS") == 0:
                count = eca_instructions(case, binary, usage["eca_pass"][0])
                if case is not None and count > ECA_BUDGET:
                    faults.append(f"{count:.2f} instructions a word exceed {ECA_BUDGET}")
            if architecture == "sm_90" and "tierra_run" in usage:
                print(f"Tierra, {usage['tierra_run'][0]} registers")
                if "STRONG.SYS" in listing_of(binary):
                    faults.append("Tierra's kernel has accesses that go past the cache")
            if architecture == "sm_90" and "SCHEDULE" in constants and case:
                count = instructions_a_step(case, binary, usage["lyapunov_pixels"][0])
                if case is not ESCAPING and count > STEP_BUDGET:
                    faults.append(f"{count:.2f} instructions a step exceed {STEP_BUDGET}")

    for (topology, rule), counts in product(
        [*BOARDS[:2], BOARDS[-1], *OTHER_BOARDS[:2]], (False, True)
    ):
        if (registers := registers_as_on_opencl(topology, rule, counts)) > OTHER_MAKERS_REGISTERS:
            faults.append(f"{rule} on {topology} takes {registers} registers in its OpenCL shape")

    texts = "".join(path.read_text() for path in KERNELS.rglob("*.cl"))
    written = set(re.findall(r"^KERNEL (\w+)", texts, re.MULTILINE))
    faults += [f"{kernel} was not compiled" for kernel in written - compiled]
    if faults:
        sys.exit("\n".join(faults))
    print(f"{len(compiled)} kernels compile for sm_75 and sm_90, with no spills or stack")


if __name__ == "__main__":
    main()
