"""A researcher's own method or network, named as FILE.py:Class or module:Class."""

import ast
import sys
import traceback
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from spurious.architectures import is_own
from spurious.files import digest

__all__ = ["Code", "explain", "full_name", "is_own", "read", "short_name"]

LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


class Code(NamedTuple):
    """A file as it was read, and the name and content of each module of the user's that it imports.

    Installed libraries do not count. Nothing is executed until ``members`` is called.
    """

    path: Path
    package: str
    content: bytes
    imports: tuple[tuple[str, bytes], ...]

    @property
    def digest(self) -> str:
        return digest([self.content])

    @property
    def imports_digest(self) -> str | None:
        parts = [part for name, content in self.imports for part in (name.encode(), content)]
        return digest(parts) if parts else None

    def members(self) -> dict[str, Any]:
        """What the file defines. The code that runs is the code that was hashed."""
        return vars(_execute(self))


def full_name(name: str) -> str:
    """With an absolute path, so that a job in another folder finds the file."""
    if name.endswith(".py"):
        raise ValueError(f"name the class too, as in {name}:MyClass")
    place, _, member = name.rpartition(":")
    return f"{Path(place).expanduser().resolve()}:{member}" if place.endswith(".py") else name


def short_name(name: str) -> str:
    """Without any folders."""
    return name.replace("\\", "/").rpartition("/")[2]


def read(name: str) -> Code:
    """The code behind FILE.py:Class or module:Class, as it is now."""
    place = name.rpartition(":")[0]
    if place.endswith(".py"):
        path, package = Path(place).expanduser(), ""
    else:
        if str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))  # as `python -m` would find it
        if not (found := _locate(place, Path.cwd())):
            raise ValueError(f"there is no module {place!r}; for a file, write FILE.py:Class")
        path, package = found, _package(place, found)
    content = _content(path)
    imports: dict[str, bytes] = {}
    waiting = list(_imported(content, package))
    while waiting:
        module = waiting.pop()
        file = (
            None if module in imports else _users_file(module, path.parent if not package else None)
        )
        if file:
            imports[module] = _content(file)
            waiting += _imported(imports[module], _package(module, file))
    return Code(path, package, content, tuple(sorted(imports.items())))


def explain(error: BaseException, path: str | Path) -> str | None:
    """The error with its line, if it passed through the user's file."""
    lines = [f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)]
    return f"{path}, line {lines[-1]}: {type(error).__name__}: {error}" if lines else None


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes().replace(b"\r\n", b"\n")
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None


def _package(module: str, file: Path) -> str:
    return module if file.stem == "__init__" else module.rpartition(".")[0]


@cache
def _imported(content: bytes, package: str) -> frozenset[str]:
    """Every name that may be a module which this code imports, with the packages above it."""
    names = []
    try:
        for node in ast.walk(ast.parse(content)):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names += [f"{module}.{alias.name}" for alias in node.names]
    except (SyntaxError, ValueError, ImportError):
        pass  # executing it will say where
    paths = [name.split(".") for name in names]
    return frozenset(".".join(parts[: i + 1]) for parts in paths for i in range(len(parts)))


def _users_file(module: str, folder: Path | None) -> Path | None:
    top = module.partition(".")[0]
    if top in sys.stdlib_module_names or top in ("spurious", "__main__") or _is_library(top):
        return None
    return _locate(module, folder)


@cache
def _is_library(top: str) -> bool:
    path = _locate(top, None)
    return bool(path and LIBRARY_FOLDERS.intersection(path.parts))


def _locate(module: str, folder: Path | None) -> Path | None:
    """A module's source file, looked for first in ``folder``. Nothing is imported."""
    top, *parts = module.split(".")
    try:
        spec = (folder and PathFinder.find_spec(top, [str(folder)])) or find_spec(top)
    except (ImportError, ValueError):
        return None
    for part in parts:
        spec = spec and PathFinder.find_spec(part, list(spec.submodule_search_locations or []))
    origin = (spec and spec.origin) or ""
    return Path(origin) if origin.endswith(".py") else None


@cache
def _execute(code: Code) -> ModuleType:
    module = ModuleType(f"_spurious_{code.digest}")
    module.__file__, module.__package__ = str(code.path), code.package
    sys.modules[module.__name__] = module
    if not code.package:
        sys.path.insert(0, str(code.path.parent))  # so that it can import its neighbours
    for name, _ in code.imports:  # an earlier version may have been imported
        sys.modules.pop(name, None)
    invalidate_caches()
    # Bytecode would hide an edit that keeps a file's size and is made within the same second.
    keeps_no_bytecode, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(compile(code.content, code.path, "exec"), vars(module))
    except Exception as error:
        raise ValueError(explain(error, code.path) or f"{code.path}: {error}") from error
    finally:
        sys.dont_write_bytecode = keeps_no_bytecode
        if not code.package:  # the neighbours stay within reach, but hide no library
            sys.path.remove(str(code.path.parent))
            sys.path.append(str(code.path.parent))
    return module
