"""A Sphinx extension that executes only what has changed, and never leaves a page stale.

Sphinx reads an edited page again by itself. This adds what it cannot know: every notebook depends
on the package and the stored results, and a page that gave a warning must give it again.
"""

from importlib import metadata
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment

from spurious.files import digest

INPUTS = ("helpers", "book/results", "book/_ext")
# The pages that were read since the last build that passed. `make book` deletes it after one.
UNCHECKED = "unchecked.txt"


def inputs_digest(root: Path) -> str:
    files = sorted(path for name in INPUTS for path in (root / name).rglob("*"))
    files = [path for path in files if path.is_file() and path.suffix != ".pyc"]
    libraries = sorted(f"{found.name} {found.version}" for found in metadata.distributions())
    names = [*libraries, *(str(path.relative_to(root)) for path in files)]
    return digest([*map(str.encode, names), *map(Path.read_bytes, files)])


def outdated(app: Sphinx, env: BuildEnvironment, *known: set[str]) -> set[str]:
    before, env.inputs_digest = getattr(env, "inputs_digest", None), inputs_digest(Path(app.srcdir))
    if before != env.inputs_digest:
        return set(env.found_docs)
    path = Path(app.doctreedir, UNCHECKED)
    return set(path.read_text().splitlines()) & env.found_docs if path.exists() else set()


def note_unchecked(app: Sphinx, env: BuildEnvironment, pages: list[str]) -> None:
    Path(app.doctreedir, UNCHECKED).write_text("\n".join(pages))


def every_page(app: Sphinx, env: BuildEnvironment) -> set[str]:
    """All pages are written again, so that a link into an edited one is checked."""
    return set(env.found_docs)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("env-get-outdated", outdated)
    app.connect("env-before-read-docs", note_unchecked)
    app.connect("env-updated", every_page)
    return {"parallel_read_safe": True}
