"""Share a machine among runs: how many at once, on which device, and in which process."""

import multiprocessing
import os
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from typing import Any

import psutil

from spurious.runs.spec import RunSpec

MEMORY_PER_JOB = 4e9


@dataclass(frozen=True)
class Slots:
    """A device for each run that goes at one time, and the threads that each may use."""

    devices: tuple[str, ...]
    threads: int


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def share_out(jobs: int | None, device: str, runs: int, gpus: int, cores: int) -> Slots:
    """One run on each GPU, or on each core. Only a device named in full, as cuda:0, is shared.

    ``runs`` counts the finished ones too, so that a resumed sweep has the same threads as before.
    """
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be at least 1, not {jobs}")
    spread = gpus > 0 and device in ("auto", "cuda")
    most = min(gpus, cores) if spread else cores
    if jobs is None:
        room = int(psutil.virtual_memory().total // MEMORY_PER_JOB)
        jobs = max(min(most, room), 1) if spread or device in ("auto", "cpu") else 1
    elif jobs > most:
        kind = "GPUs (to share one, name it, as in cuda:0)" if spread and most == gpus else "cores"
        warnings.warn(
            f"{most} runs go at a time, not {jobs}: there are no more {kind}", stacklevel=2
        )
    jobs = max(min(jobs, most, runs), 1)
    return Slots(tuple(f"cuda:{i}" if spread else device for i in range(jobs)), cores // jobs)


def in_parallel(
    attempt: Callable[..., Any], specs: Iterable[RunSpec], slots: Slots
) -> Iterator[tuple[RunSpec, Any]]:
    """Each spec with what ``attempt`` returned, or with the error if its process was killed."""

    def start() -> ProcessPoolExecutor:  # one for each slot, so that a kill breaks no other
        context = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(1, context, _start_worker, (slots.threads,))

    waiting, pools = iter(specs), [start() for _ in slots.devices]
    running: dict[Future, tuple[int, RunSpec]] = {}
    try:
        while True:
            idle = sorted(set(range(len(pools))) - {i for i, _ in running.values()})
            for i, spec in zip(idle, waiting, strict=False):
                running[pools[i].submit(attempt, spec, device=slots.devices[i])] = i, spec
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                i, spec = running.pop(future)
                try:
                    yield spec, future.result()
                except BrokenProcessPool as error:
                    pools[i] = start()
                    yield spec, error
    finally:
        for pool in pools:
            pool.shutdown(cancel_futures=True)


def _start_worker(threads: int) -> None:
    from threadpoolctl import threadpool_limits

    os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(threads)  # for torch
    threadpool_limits(threads)  # for NumPy, which is loaded already
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
