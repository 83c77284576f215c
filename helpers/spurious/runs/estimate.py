"""Price a sweep: time a few steps of each kind of run, and add up the rest."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from threadpoolctl import threadpool_limits
from tqdm import tqdm

from spurious.runs import fitting, references
from spurious.runs.spec import RunSpec, spec_key
from spurious.runs.store import Store
from spurious.runs.sweeps import Remaining
from spurious.runs.workers import Slots

# The settings that do not change the time of a step.
FREE = {"seed", "zeta", "label_noise", "epochs", "lr", "momentum", "weight_decay", "selection"}
FREE |= {"options", "pretrained", "weights"}


@dataclass(frozen=True)
class Estimate:
    """The seconds of all the runs that could be priced, and why any others could not."""

    seconds: float
    priced: int
    slots: Slots
    unpriced: dict[str, str]

    @property
    def wall_seconds(self) -> float:
        return self.seconds / max(min(len(self.slots.devices), self.priced), 1)

    def describe(self) -> str:
        lines = [f"Not priced: {kind}: {reason}" for kind, reason in self.unpriced.items()]
        if self.priced:
            lines.append(
                f"Estimated time for {self.priced:,} runs on this machine: "
                f"{duration(self.wall_seconds)}, "
                f"{len(self.slots.devices)} at a time ({duration(self.seconds / self.priced)} a "
                "run on average)."
            )
        return "\n".join(lines)


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.1f} seconds"


def estimate(left: Remaining, store: Store, slots: Slots, precision: str = "auto") -> Estimate:
    """A reference that several runs share is counted once. Nothing is stored or downloaded."""
    own = set(left.possible)
    firsts = filter(None, map(references.reference_spec, left.possible))
    firsts_left = [s for s in firsts if not store.get(s, left.fingerprints[s.dataset])]
    kinds = defaultdict(list)
    for spec in dict.fromkeys([*left.possible, *firsts_left]):
        kinds[spec_key({k: v for k, v in spec.as_dict().items() if k not in FREE})].append(spec)
    seconds, priced, unpriced = 0.0, 0, {}
    for specs in tqdm(kinds.values(), "timing", leave=False, delay=2):
        try:
            with threadpool_limits(slots.threads if len(slots.devices) > 1 else None):
                seconds += _price(specs, slots.devices[0], precision)
            priced += len(own.intersection(specs))
        except (ValueError, RuntimeError) as error:
            unpriced[str(specs[0]).partition(" zeta=")[0]] = str(error).partition("\n")[0]
    return Estimate(seconds, priced, slots, unpriced)


def _price(specs: Sequence[RunSpec], device: str, precision: str) -> float:
    spec = specs[0].model_copy(update={"pretrained": False})
    fitting.check_machine(spec, device, precision)
    fitting.load_splits(spec, device, precision)  # the first call fills the caches
    start = time.perf_counter()
    splits = fitting.load_splits(spec, device, precision)
    loading = time.perf_counter() - start
    if spec.method == "logistic":
        import sklearn.linear_model  # noqa: F401  (so that the import is not timed)

        start = time.perf_counter()
        fitting.fit_logistic(spec, splits)
        return len(specs) * (loading + time.perf_counter() - start)

    from spurious.learn import hardware, loop, timing

    network, method, training = fitting.assemble(spec, splits.train)
    epoch, look, is_whole = timing.measure(
        network, method, splits, training, hardware.choose(device, precision)
    )
    lengths = [s.epochs or 0 for s in specs]
    looks = [min(n, loop.EVALUATIONS) if is_whole else n for n in lengths]
    return len(specs) * (loading + look) + epoch * sum(lengths) + look * sum(looks)
