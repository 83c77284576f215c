"""The page of public names is complete, and the chapters keep to it."""

import inspect
import re
from importlib import import_module

import pytest

from released.pin import names_used
from support import ROOT

PAGE = (ROOT / "book/api.md").read_text(encoding="utf-8")
LISTED = dict(re.findall(r"automodule:: (\S+)\n +:members: ?(.*)", PAGE))


def public(name):
    module = import_module(name)
    if LISTED[name]:
        return LISTED[name].split(", ")
    own = (k for k, v in vars(module).items() if getattr(v, "__module__", None) == name)
    return getattr(module, "__all__", [key for key in own if not key.startswith("_")])


def test_the_chapters_and_the_reference_import_only_public_names():
    names = {f"{module}.{member}" for module in LISTED for member in public(module)}
    used = {name.replace(":", ".") for name in names_used(ROOT)}
    assert len(used) > 100
    private = {
        name
        for name in used - names - set(LISTED)
        if name.rpartition(".")[0] not in names  # a member of a public class
    }
    assert private == set()


@pytest.mark.parametrize("name", LISTED)
def test_every_public_function_and_class_has_a_docstring(name):
    members = {key: getattr(import_module(name), key) for key in public(name)}
    code = {k: v for k, v in members.items() if inspect.isfunction(v) or inspect.isclass(v)}
    # Python writes one for a dataclass or a named tuple, which only repeats its fields.
    assert [k for k, v in code.items() if (v.__doc__ or f"{k}(").startswith(f"{k}(")] == []
