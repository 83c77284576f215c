"""The description of one run."""

import hashlib
import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from spurious import data
from spurious.runs import values
from spurious.runs.methods import METHODS, MODELS, PRETRAINABLE

Positive = Annotated[float, Field(gt=0)]
TRAINING: dict[str, Any] = {
    "epochs": 15,
    "batch_size": 256,
    "lr": 0.01,
    "momentum": 0.9,
    "weight_decay": 5e-4,
    "selection": "last",
}


class RunSpec(BaseModel):
    """Everything that decides a run's result.

    Defaults are filled in at once, so a stored spec is complete. A setting that the data set,
    model or method does not use stays None, and giving it a value is an error.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    dataset: str
    method: str
    model: str
    zeta: float
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0

    m_inv: Positive | None = None
    m_spur: Positive | None = None
    image_size: Annotated[int, Field(ge=8, le=512)] | None = None

    pretrained: bool | None = None
    epochs: Annotated[int, Field(ge=1)] | None = None
    batch_size: Annotated[int, Field(ge=2)] | None = None
    lr: Positive | None = None
    momentum: Annotated[float, Field(ge=0, lt=1)] | None = None
    weight_decay: Annotated[float, Field(ge=0)] | None = None
    selection: Literal["last", "best-validation", "best-validation-worst-group"] | None = None
    options: dict[str, Annotated[float, Field(ge=0)]] = {}

    def __init__(self, **settings: Any) -> None:
        try:
            super().__init__(**settings)
        except ValidationError as error:
            raise values.explain(error) from None

    @model_validator(mode="before")
    @classmethod
    def _fill_in(cls, settings: dict[str, Any]) -> dict[str, Any]:
        values.check_names("setting", settings, cls.model_fields)
        given = {name: value for name, value in settings.items() if value is not None}
        for name in ("dataset", "method"):
            if not isinstance(given.get(name), str):
                raise ValueError(f"{name} must be a name, not {given.get(name)!r}")
        defaults = _defaults(given["dataset"], given["method"], given.get("model"))
        if unused := sorted(given.keys() - defaults.keys() - {"dataset", "method"}):
            raise ValueError(
                f"{unused[0]} is not used by {given['method']} "
                f"with model {defaults['model']} on {given['dataset']}"
            )
        filled = defaults | given
        filled["zeta"] = values.share("zeta", filled["zeta"])
        if data.dataset(given["dataset"]).zeta_is_fixed and filled["zeta"] != defaults["zeta"]:
            raise ValueError(f"{given['dataset']} has a fixed ratio, zeta = {defaults['zeta']}")
        filled["options"] = _options(given["method"], filled["options"])
        return filled

    def as_dict(self) -> dict[str, Any]:
        """The settings in use. Leaving out the rest keeps keys stable as settings are added."""
        return self.model_dump(exclude_none=True)

    @property
    def key(self) -> str:
        return spec_key(self.as_dict())

    def __hash__(self) -> int:
        return hash(self.key)

    def __str__(self) -> str:
        return f"{self.dataset} {self.model} {self.method} zeta={self.zeta:g} seed={self.seed}"


def spec_key(settings: dict[str, Any]) -> str:
    """The hash that names a spec in a store."""
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


def _defaults(dataset: str, method: str, model: str | None) -> dict[str, Any]:
    """Every setting that this combination uses, with its default."""
    entry = data.dataset(dataset)
    values.check_names("method", [method], METHODS)
    values.check_names("model", [model] if model else [], MODELS)
    defaults = {"zeta": entry.zeta, "seed": 0, "options": {}, **entry.settings}
    if method == "logistic":
        if model not in (None, "linear"):
            raise ValueError(f"logistic is a linear model; to train {model}, use the method erm")
        return defaults | {"model": "linear"}
    defaults |= TRAINING | {"model": model or ("small-cnn" if entry.sources else "mlp")}
    return defaults | ({"pretrained": True} if model in PRETRAINABLE else {})


def _options(method: str, given: Any) -> dict[str, float]:
    known = METHODS[method].options
    if not isinstance(given, dict):
        raise ValueError(f"options must map names to numbers, not {given!r}")
    if unused := sorted(given.keys() - known.keys()):
        takes = ", ".join(known) or "no options"
        raise ValueError(f"{method} does not use the option {unused[0]}; it takes {takes}")
    return known | {name: values.number(name, value) for name, value in given.items()}
