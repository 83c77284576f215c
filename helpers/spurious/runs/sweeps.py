"""Do the runs of a grid that a store does not have yet."""

import multiprocessing
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from spurious import data
from spurious.runs.execute import run
from spurious.runs.fitting import check_machine
from spurious.runs.spec import RunSpec
from spurious.runs.store import Record, Store


@dataclass(frozen=True)
class Remaining:
    """The runs that are left, and how to get each data set that is not on this machine."""

    specs: list[RunSpec]
    missing_data: dict[str, str]


@dataclass(frozen=True)
class Outcome:
    """The records in the order of their specs, and why any other run failed."""

    records: list[Record]
    failures: dict[RunSpec, str]

    @property
    def warnings(self) -> list[str]:
        """The distinct messages of the records' flags."""
        return list(dict.fromkeys(m for record in self.records for m in record["flags"].values()))

    def check(self) -> None:
        """Raise ``ValueError`` if any run failed, with each distinct reason once."""
        if self.failures:
            reasons = {reason: spec for spec, reason in reversed(self.failures.items())}
            lines = [f"  {spec}: {reason}" for reason, spec in reasons.items()]
            head = (
                f"{len(self.failures)} runs failed; the other {len(self.records)} are in the store"
            )
            raise ValueError("\n".join([head, *lines]))


def remaining(specs: Sequence[RunSpec], store: Store) -> Remaining:
    """Look at the store and the data. Nothing is trained or downloaded."""
    fingerprints, missing = {}, {}
    for name in dict.fromkeys(spec.dataset for spec in specs):
        try:
            data.dataset(name).require(download=False)
            fingerprints[name] = data.dataset(name).fingerprint()
        except data.DataError as error:
            missing[name] = str(error)
    left = [s for s in specs if s.dataset in missing or not store.get(s, fingerprints[s.dataset])]
    return Remaining(left, missing)


def sweep(
    specs: Sequence[RunSpec],
    store: Store | str | Path,
    *,
    jobs: int = 1,
    device: str = "auto",
    precision: str = "auto",
) -> Outcome:
    """Run every spec, ``jobs`` at a time. A run that fails does not stop the others."""
    if jobs < 1:
        raise ValueError(f"jobs must be at least 1, not {jobs}")
    store = store if isinstance(store, Store) else Store(store)
    failures: dict[RunSpec, str] = {}
    for name in dict.fromkeys(spec.dataset for spec in specs):
        try:
            data.dataset(name).require()
        except data.DataError as error:
            failures |= {spec: str(error) for spec in specs if spec.dataset == name}
    possible = [spec for spec in specs if spec not in failures]
    left = remaining(possible, store).specs
    for spec in {spec.method: spec for spec in left}.values():
        check_machine(spec, device, precision)

    attempt = partial(_attempt, store=store, device=device, precision=precision, progress=jobs == 1)
    results = map(attempt, left) if jobs == 1 else _in_parallel(attempt, left, jobs)
    done = len(possible) - len(left)
    for spec, failure in tqdm(results, "runs", len(possible), initial=done, unit="run"):
        if failure:
            failures[spec] = failure
    prints = {name: data.dataset(name).fingerprint() for name in {s.dataset for s in possible}}
    records = (store.get(spec, prints[spec.dataset]) for spec in possible)
    return Outcome(list(filter(None, records)), failures)


def _attempt(spec: RunSpec, **arguments: Any) -> tuple[RunSpec, str | None]:
    try:
        run(spec, **arguments)
    except Exception as error:
        return spec, str(error) if isinstance(error, ValueError) else repr(error)
    return spec, None


def _in_parallel(attempt: Any, specs: Iterable[RunSpec], jobs: int) -> Iterator[Any]:
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    context = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(jobs, context, _start_worker, (max(cores // jobs, 1),))
    try:
        for future in as_completed([pool.submit(attempt, spec) for spec in specs]):
            yield future.result()
    finally:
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
