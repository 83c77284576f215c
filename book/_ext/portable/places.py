"""Where the portable notebooks are: in the site, and on the web if the build is told."""

import os
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple, Self

from sphinx.errors import ConfigError

from spurious import __version__

PROJECT = Path(__file__).parents[3]
FOLDER = "portable"
WHEEL = f"spurious_book-{__version__}-py3-none-any.whl"
# Colab opens notebooks only from a repository, so the GitHub workflow pushes them to this branch.
BRANCH = "portable"


def notebook_name(page: str) -> str:
    return f"{PurePosixPath(page).name}.ipynb"


class Places(NamedTuple):
    """Each address ends in a slash, or is empty if it is not known."""

    site: str
    repository: str

    @classmethod
    def from_environment(cls) -> Self:
        return cls(_address("SPURIOUS_SITE"), _address("SPURIOUS_REPOSITORY"))

    def source(self, path: str) -> str:
        return f"{self.repository}blob/HEAD/{path}" if self.repository else ""

    def colab(self, page: str) -> str:
        """There the notebook needs the site too, to install the package from."""
        project = self.repository.removeprefix("https://github.com/")
        if not self.site or project == self.repository:
            return ""
        notebook = f"{project}blob/{BRANCH}/{notebook_name(page)}"
        return f"https://colab.research.google.com/github/{notebook}"


def _address(variable: str) -> str:
    if not (address := os.environ.get(variable, "").strip()):
        return ""
    if not re.fullmatch(r"https?://[\w.~:/%+-]+", address):
        raise ConfigError(f"{variable} must be a plain http or https address, not {address!r}")
    return address.rstrip("/") + "/"
