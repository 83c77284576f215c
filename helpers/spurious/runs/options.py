"""A method's option: its type, its bounds and its default. pydantic checks the values."""

import inspect
from contextlib import suppress
from functools import cache
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from spurious import parsing

Value = float | str | bool
KINDS = {kind.__name__: kind for kind in (bool, int, float, str)}


class Option(NamedTuple):
    """A spec leaves out an option that is None, or has the ``implied`` value that None means."""

    annotation: Any
    default: Value | None = None
    implied: Value | None = None
    is_required: bool = False

    @property
    def kind(self) -> type | None:
        """bool, int, float or str, if the annotation comes down to one of them."""
        return _kind(self.annotation)

    def read(self, name: str, value: Any) -> Value | None:
        """The value as a spec holds it, where every number is a float."""
        if value is None and self.default is None and not self.is_required:
            return None
        kind = self.kind or float
        if isinstance(self.default, bool | str):
            kind = type(self.default)
        if kind is not bool:
            value = str(value) if kind is str else parsing.number(name, value)
        adapter = _adapter(self.annotation if kind is self.kind else kind)
        try:
            value = adapter.validate_python(value)
        except ValidationError as error:
            message = str(parsing.explain(error, name))
            meaning = adapter.json_schema().get("description")
            raise ValueError(f"{message}, as it is {meaning}" if meaning else message) from None
        if value == self.implied:
            return None
        return float(value) if kind in (int, float) else value

    def argument(self, value: Any) -> Any:
        """A spec's value as the class takes it."""
        is_whole = (self.kind or type(self.default)) is int
        return int(value) if is_whole and float(value).is_integer() else value

    def as_json(self) -> list[Any]:
        """Enough to name a run again, though not to check bounds."""
        return [self.kind and self.kind.__name__, *self[1:]]

    @classmethod
    def from_json(cls, content: list[Any]) -> "Option":
        return cls(KINDS.get(content[0]), *content[1:])


def of_class(cls: Any) -> dict[str, Option]:
    """The arguments of its ``__init__``. A default that is no plain value stays the class's own.

    With ``**kwargs`` it takes its parent's too, which a spec leaves out unless they are given.
    """
    hints = {}
    with suppress(NameError):  # such as a name that is imported only for type checkers
        hints = get_type_hints(cls.__init__, include_extras=True)
    options: dict[str, Option] = {}
    for name, argument in list(inspect.signature(cls.__init__).parameters.items())[1:]:
        if argument.kind is argument.VAR_KEYWORD:
            owner = next(parent for parent in cls.__mro__ if "__init__" in vars(parent))
            if not owner.__module__.startswith(("torch", "builtins")):
                inherited = of_class(owner.__mro__[1]).items()
                options = {k: Option(option.annotation) for k, option in inherited} | options
        elif argument.kind is not argument.VAR_POSITIONAL:
            annotation = hints.get(name, KINDS.get(argument.annotation, argument.annotation))
            default = argument.default if isinstance(argument.default, int | float | str) else None
            is_required = argument.default is argument.empty
            options[name] = Option(annotation, default, is_required=is_required)
    return options


def _kind(annotation: Any) -> type | None:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _kind(parts[0])
    if origin is Literal:
        return _kind(type(parts[0]))
    if len(parts) == 2 and NoneType in parts:
        return _kind(parts[1] if parts[0] is NoneType else parts[0])
    return annotation if annotation in KINDS.values() else None


@cache
def _adapter(annotation: Any) -> TypeAdapter:
    return TypeAdapter(annotation)
