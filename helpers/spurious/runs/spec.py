"""The description of one run."""

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from spurious import data
from spurious.runs import own_methods, values
from spurious.runs.defaults import defaults_for, pretrained_backbone
from spurious.runs.methods import method_entry, read_options

Positive = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]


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
    label_noise: Annotated[float, Field(ge=0, le=0.5)] | None = None
    conflict_ratio: Positive | None = None
    zeta_test: Share | None = None
    rows: Annotated[int, Field(ge=100)] | None = None

    features: Literal["none", "resnet18", "vgg16", "alexnet"] | None = None
    pretrained: bool | None = None
    weights: Literal["torchvision"] | None = None
    width: Count | None = None
    depth: Count | None = None
    optimiser: Literal["sgd", "adam"] | None = None
    epochs: Count | None = None
    batch_size: Annotated[int, Field(ge=2)] | None = None
    lr: Positive | None = None
    momentum: Annotated[float, Field(ge=0, lt=1)] | None = None
    weight_decay: Annotated[float, Field(ge=0)] | None = None
    selection: Literal["last", "best-validation", "best-validation-worst-group"] | None = None
    options: dict[str, Any] = {}
    method_digest: str | None = None  # of the file of a researcher's own method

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
        if isinstance(given.get("dataset"), Path):
            given["dataset"] = str(given["dataset"].absolute())
        for name in ("dataset", "method"):
            if not isinstance(given.get(name), str):
                raise ValueError(f"{name} must be a name, not {given.get(name)!r}")
        given["dataset"] = str(data.own_path(given["dataset"]) or given["dataset"])
        given["method"] = own_methods.full_name(given["method"])
        defaults = defaults_for(given["dataset"], given["method"], given.get("model"))
        if own := method_entry(given["method"]).own:
            defaults["method_digest"] = own.digest
        if unused := sorted(given.keys() - defaults.keys() - {"dataset", "method"}):
            raise ValueError(
                f"{unused[0]} is not used by {given['method']} "
                f"with model {defaults['model']} on {given['dataset']}"
            )
        filled = defaults | given
        filled["zeta"] = values.share("zeta", filled["zeta"])
        data.dataset(given["dataset"]).check_zeta(given["dataset"], filled["zeta"])
        for name in {"label_noise", "zeta_test"} & given.keys():
            filled[name] = values.share(name, given[name])
        for name, implied in (("optimiser", "sgd"), ("features", "none")):
            if filled.get(name) == implied and defaults[name] is None:
                filled[name] = None  # the same run has the same key
        if "weights" in given:
            filled["weights"] = _read_weights(filled)
        if (filled.get("width") is None) != (filled.get("depth") is None):
            raise ValueError("width and depth must be given together")
        filled["options"] = read_options(
            given["method"], defaults["options"], given.get("options", {})
        )
        return filled

    def as_dict(self) -> dict[str, Any]:
        """The settings in use. Leaving out the rest keeps keys stable as settings are added."""
        return self.model_dump(exclude_none=True)

    @property
    def key(self) -> str:
        return spec_key(self.as_dict())

    @property
    def backbone(self) -> str | None:
        """The network whose ImageNet weights the run loads, if there is one."""
        return pretrained_backbone(self.model, self.pretrained, self.features)

    def __hash__(self) -> int:
        return hash(
            (
                self.dataset,
                self.method,
                self.zeta,
                self.seed,
                self.lr,
                *sorted(self.options.items()),
            )
        )

    def __str__(self) -> str:
        """The names, the ratio, the seed, and whatever else is not at its default."""
        usual = defaults_for(self.dataset, self.method, self.model)
        usual |= usual.pop("options") | {"zeta": None, "seed": None}
        own = self.as_dict() | self.options
        changed = (f"{k}={values.text(v)}" for k, v in own.items() if usual.get(k, v) != v)
        dataset, method = map(own_methods.short_name, (self.dataset, self.method))
        return " ".join([dataset, self.model, method, *changed])

    def create_method(self) -> Any:
        entry = method_entry(self.method)
        if entry.own and entry.own.digest != self.method_digest:
            raise ValueError(f"{self.method} was edited after this run was planned; start it again")
        return entry.create(self.options)


def _read_weights(settings: dict[str, Any]) -> str | None:
    """None stands for a backbone's default weights, however they were named."""
    backbone = pretrained_backbone(
        settings["model"], settings.get("pretrained"), settings.get("features")
    )
    if not backbone:
        raise ValueError("weights is used only with a pretrained model, or with features")
    default = "timm" if backbone == "resnet18" else "torchvision"
    values.check_names("weights", [settings["weights"]], sorted({default, "torchvision"}))
    return None if settings["weights"] == default else settings["weights"]


def spec_key(settings: dict[str, Any]) -> str:
    """The hash that names a spec in a store. A method's file may move, since it has a digest."""
    settings = settings | {"method": own_methods.short_name(settings["method"])}
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]
