"""A researcher's own method, named as FILE.py:Class or module:Class."""

import inspect
import sys
import traceback
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from spurious.data.sources.source import digest
from spurious.runs import values

Option = float | str | bool
KINDS = {kind.__name__: kind for kind in (bool, int, float, str)}


class OwnMethod(NamedTuple):
    """The class, a hash of its file, and the type and default of each argument of its __init__."""

    cls: Any
    digest: str
    kinds: dict[str, Any]
    defaults: dict[str, Any]


def is_own(method: str) -> bool:
    return ":" in method


def full_name(method: str) -> str:
    """With an absolute path, so that a job in another folder finds the file."""
    place, _, name = method.rpartition(":")
    return f"{Path(place).expanduser().resolve()}:{name}" if place.endswith(".py") else method


def short_name(method: str) -> str:
    return method.replace("\\", "/").rpartition("/")[2]


def load(method: str) -> OwnMethod:
    """From the file as it is now. The code that runs is the code that was hashed."""
    place, _, name = method.rpartition(":")
    path = Path(place).expanduser() if place.endswith(".py") else _module_path(place)
    try:
        code = path.read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read the method's file {path}: {error.strerror}") from None
    return _own(path, code, "" if place.endswith(".py") else place.rpartition(".")[0], name)


@cache
def _module_path(module: str) -> Path:
    sys.path.append(str(Path.cwd()))  # as `python -m` would find it
    try:
        spec = find_spec(module)
    except (ImportError, ValueError):
        spec = None
    if not (spec and spec.origin):
        raise ValueError(f"there is no module {module!r}; for a file, write FILE.py:Class")
    return Path(spec.origin)


@cache
def _own(path: Path, code: bytes, package: str, name: str) -> OwnMethod:
    members = vars(_execute(path, code, package))
    from spurious.learn import Method

    classes = {k: v for k, v in members.items() if inspect.isclass(v) and issubclass(v, Method)}
    classes = {key: cls for key, cls in classes.items() if cls.loss is not Method.loss}
    if name not in classes:
        if name in members or not classes:
            raise ValueError(
                f"{name} must be a subclass of spurious.learn.Method, with a loss, in {path}"
            )
        values.check_names("class", [name], classes)
    arguments = [
        p
        for p in list(inspect.signature(classes[name].__init__).parameters.values())[1:]
        if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)
    ]
    kinds = {p.name: KINDS.get(getattr(p.annotation, "__name__", p.annotation)) for p in arguments}
    defaults = {p.name: p.default for p in arguments if p.default is not p.empty}
    return OwnMethod(classes[name], digest([code.replace(b"\r\n", b"\n")]), kinds, defaults)


@cache
def _execute(path: Path, code: bytes, package: str) -> ModuleType:
    module = ModuleType(f"_spurious_{digest([code])}")
    module.__file__, module.__package__ = str(path), package
    sys.modules[module.__name__] = module
    if not package and str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # so that it can import its neighbours
    try:
        exec(compile(code, path, "exec"), vars(module))
    except Exception as error:
        raise ValueError(explain(error, path) or f"{path}: {error}") from error
    return module


def explain(error: BaseException, path: str | Path) -> str | None:
    """The error with its line, if it passed through the user's file."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    return f"{path}, line {lines[-1]}: {type(error).__name__}: {error}" if lines else None


def read_option(name: str, value: Any, kind: Any, default: Any) -> Option:
    """Text as the type of the argument's annotation, or else of its default."""
    if kind is bool or isinstance(default, bool):
        words = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
        if str(value).lower() not in words:
            raise ValueError(f"{name} must be true or false, not {value!r}")
        return words[str(value).lower()]
    if kind is str or isinstance(default, str):
        return str(value)
    number = values.number(name, value)
    if kind is int and not number.is_integer():
        raise ValueError(f"{name} must be a whole number, not {number:g}")
    return number
