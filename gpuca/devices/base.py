"""What every device offers, and what a runtime must supply."""

import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpuca.core.pacing import Pacer
from gpuca.core.quantities import ceil_div, format_bytes
from gpuca.devices.arrays import ON_HOST, Array
from gpuca.devices.cache import Notes
from gpuca.devices.host import host_memory
from gpuca.devices.sources import assemble
from gpuca.errors import CapacityError, DeviceError

# A group of a spread kernel gets about this many words to work on.
_WORDS_PER_GROUP = 1 << 14


class Device:
    """A place to compute. This base class is the host itself, where NumPy does the work."""

    name = "numpy"
    description = f"NumPy {np.__version__}, one CPU core"
    is_gpu = False
    has_float64 = True
    dlpack_device = ON_HOST, 0
    """Where the arrays that it gives to other libraries are."""

    @property
    def brief_updates(self) -> int:
        """About as many cell updates as take half a second."""
        return 2**43 if self.is_gpu else 2**38 if isinstance(self, KernelDevice) else 2**32

    def memory(self) -> int:
        """The most bytes that a job can hope to get."""
        return host_memory()

    def largest_buffer(self) -> int:
        return self.memory()

    def check_room(self, what: str, size: int, count: int = 1) -> None:
        """Refuse `what` unless `count` buffers of `size` bytes fit."""
        if size * count > (memory := self.memory()):
            raise CapacityError(
                f"{what} needs {format_bytes(size * count)}, but device {self.name} has only "
                f"{format_bytes(memory)}; ask for less, or use another device"
            )
        if size > (cap := self.largest_buffer()):
            raise CapacityError(
                f"{what} needs a buffer of {format_bytes(size)}, but device {self.name} caps one "
                f"buffer at {format_bytes(cap)}; ask for less, or use another device"
            )

    def wait(self) -> None:
        """Return when all queued work is done."""


HOST = Device()


@dataclass(frozen=True)
class Buffer:
    """Device memory, seen as `rows` rows of `pitch` bytes."""

    handle: Any
    rows: int
    pitch: int


@dataclass(frozen=True)
class Kernel:
    """A compiled kernel. Its integer parameters are all u64, so no runtime can misread one."""

    device: "KernelDevice"
    handle: Any
    group_size: int
    resident_groups: int
    """How many groups the device runs side by side."""

    def launch(self, first_group: int, groups: int, *arguments: Buffer | int) -> None:
        """Queue `groups` groups, and return without waiting."""
        if groups:  # CuPy would take 0 for 1
            with self.device.in_use():
                self.device._launch(self, groups, (first_group, *arguments))

    def span(self, cost: int) -> int:
        """How many tasks of `cost` words one group takes in `spread`."""
        return ceil_div(_WORDS_PER_GROUP, cost * self.group_size) * self.group_size

    def spread(self, tasks: int, *arguments: Buffer | int, cost: int = 1) -> None:
        """Queue a kernel that starts with the prelude's SPREAD parameters, in short launches."""
        span = self.span(cost)
        pacer = Pacer(self.device.wait)
        for first, groups in pacer.slices(ceil_div(tasks, span), span * cost, self.resident_groups):
            self.launch(first, groups, span, tasks, *arguments)

    def at_once(self, tasks: int, *arguments: Buffer | int) -> "Launch":
        """As `spread`, for a sequence. A GPU's items take one task each."""
        span = self.group_size if self.device.is_gpu else self.span(64)
        return Launch(self, ceil_div(tasks, span), (span, tasks, *arguments))


Program = Mapping[str, Kernel]


class Launch(NamedTuple):
    """All of a kernel's groups."""

    kernel: Kernel
    groups: int
    arguments: Sequence[Buffer | int]


class KernelDevice(Device, ABC):
    """A device that runs kernels, in the order in which they are queued."""

    runtime: str
    group_size: int
    """The work-items a group that suit this device."""
    vector = 1
    """The 32-bit lanes in one of its registers."""
    runtime_errors: tuple[type[Exception], ...]

    def __init__(self) -> None:
        self._programs: dict[tuple[Any, ...], Program] = {}
        self._lock = threading.RLock()
        self._process = os.getpid()
        self._being_checked: set[str] = set()
        self.busy_seconds = 0.0
        """How long this process has spent in calls to the runtime, waiting included."""
        self.tuning_seconds = 0.0
        self.tunes_at_once = False
        """Whether to try every launch shape now, however short the job."""

    @cached_property
    def traits(self) -> Mapping[str, int]:
        """Constants that tell every kernel about the hardware."""
        return {}

    @cached_property
    def notes(self) -> Notes:
        with self.in_use():
            return Notes(f"{self.description}, {self._versions()}")

    def check_once(self, what: str, agrees: Callable[[], bool], variant: object = "") -> None:
        """Refuse to run `what` unless it `agrees` with NumPy, now or on an earlier day."""
        topic = f"{what} agrees with NumPy {variant}"
        check_not_forked(self._process, self.runtime)
        with self._lock:
            # The check runs the very code that asks for it.
            if topic in self._being_checked or self.notes.get(topic):
                return
            self._being_checked.add(topic)
            try:
                passed = agrees()
            finally:
                self._being_checked.remove(topic)
            if not passed:
                raise DeviceError(
                    f"device {self.name} ({self.description}) gave a wrong result in a test of "
                    f"{what}, so it is not used; update its driver, or name another device"
                )
            self.notes.put(topic, True)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Surrounds every call to the runtime."""
        check_not_forked(self._process, self.runtime)
        try:
            with self._lock, self._selected():
                start, before = perf_counter(), self.busy_seconds
                yield
                self.busy_seconds = before + perf_counter() - start
        except DeviceError:
            raise
        except self.runtime_errors as error:
            raise DeviceError(f"device {self.name} failed: {error}") from error

    def allocate(self, rows: int, pitch: int) -> Buffer:
        """A buffer of zeros."""
        with self.in_use():
            self._clear(buffer := Buffer(self._allocate(rows * pitch), rows, pitch))
            return buffer

    def clear(self, buffer: Buffer) -> None:
        with self.in_use():
            self._clear(buffer)

    def buffer_from(self, array: NDArray[Any]) -> Buffer:
        buffer = self.allocate(1, array.nbytes)
        self.write(buffer, array.reshape(1, -1))
        return buffer

    def write(self, buffer: Buffer, array: NDArray[Any], top: int = 0, left: int = 0) -> None:
        """Copy a 2-D array in, with its first item at row `top` and item `left`."""
        with self.in_use():
            self._copy(buffer, np.ascontiguousarray(array), top, left * array.itemsize, True)

    def read(self, buffer: Buffer, array: NDArray[Any], top: int = 0, left: int = 0) -> None:
        """Fill a contiguous 2-D array, likewise."""
        with self.in_use():
            self._copy(buffer, array, top, left * array.itemsize, False)

    def duplicate(
        self, source: Buffer, target: Buffer, size: int, rows: int = 1, top: int = 0, left: int = 0
    ) -> None:
        """Copy `size` bytes of the first rows to row `top` and byte `left`, on the device."""
        with self.in_use():
            self._duplicate(source, target, size, rows, top, left)
            self._wait()

    def borrow(self, array: Array) -> Buffer | None:
        """The items of another library's array, in order, if it is on this device."""
        return None

    def lend(self, buffer: Buffer, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        """A buffer as an array for other libraries. Only some runtimes have a way."""
        raise NotImplementedError

    def sequence(self, launches: Sequence[Launch]) -> Callable[[], None]:
        """A function that queues them all, as often as it is called."""

        def queue() -> None:
            with self.in_use():
                for kernel, groups, arguments in launches:
                    self._launch(kernel, groups, (0, *arguments))

        return queue

    def wait(self) -> None:
        with self.in_use():
            self._wait()

    def build(
        self,
        files: Sequence[str],
        kernels: Sequence[str],
        constants: Mapping[str, int | str] | None = None,
        group_size: int | None = None,
    ) -> Program:
        """Compile `kernels` from `files`, once. Groups shrink until the device accepts them."""
        constants = {**self.traits, **(constants or {})}
        size = group_size or self.group_size
        key = (*files, *kernels, *constants.items(), size)
        with self.in_use():
            while key not in self._programs:
                source = assemble(files, {**constants, "GROUP_SIZE": size})
                handles = self._compile(source, kernels)
                limit = min(map(self._group_limit, handles))
                if size <= limit:
                    self._programs[key] = {
                        name: Kernel(self, handle, size, self._resident_groups(handle, size))
                        for name, handle in zip(kernels, handles, strict=True)
                    }
                size = limit
            return self._programs[key]

    @abstractmethod
    def _selected(self) -> AbstractContextManager[Any]:
        """Makes this the runtime's current device."""

    @abstractmethod
    def _versions(self) -> str:
        """Of the driver, the compiler and the library that calls them."""

    @abstractmethod
    def _allocate(self, size: int) -> Any: ...

    @abstractmethod
    def _clear(self, buffer: Buffer) -> None: ...

    @abstractmethod
    def _copy(
        self, buffer: Buffer, array: NDArray[Any], top: int, offset: int, to_device: bool
    ) -> None:
        """Copy between `array` and the rectangle at row `top` and byte `offset`, and wait."""

    @abstractmethod
    def _duplicate(
        self, source: Buffer, target: Buffer, size: int, rows: int, top: int, offset: int
    ) -> None: ...

    @abstractmethod
    def _compile(self, source: str, kernels: Sequence[str]) -> list[Any]: ...

    @abstractmethod
    def _group_limit(self, handle: Any) -> int: ...

    @abstractmethod
    def _resident_groups(self, handle: Any, group_size: int) -> int: ...

    @abstractmethod
    def _launch(self, kernel: Kernel, groups: int, arguments: Sequence[Buffer | int]) -> None: ...

    @abstractmethod
    def _wait(self) -> None: ...


def check_not_forked(process: int, runtime: str) -> None:
    """A runtime's threads do not survive a fork, so a child that used it would hang."""
    if process != os.getpid():
        raise DeviceError(
            f"{runtime} was started before this process was forked, and cannot run in it; start "
            'workers with multiprocessing.get_context("spawn"), or use device "numpy"'
        )
