"""Execute a rerun notebook through papermill, once its parameters have been checked."""

import ast
import json
import sys
from base64 import b64decode
from pathlib import Path
from typing import Any

from spurious.runs import values
from spurious.runs.audit_parameters import Audit
from spurious.runs.bundled import NOTEBOOKS
from spurious.runs.parameters import EnvironmentInference, Job, ZetaSweep

RERUNS: dict[str, type[Job | Audit]] = {
    "zeta-sweep": ZetaSweep,
    "environment-inference": EnvironmentInference,
    "audit": Audit,
}


def defaults(notebook: Path) -> dict[str, Any]:
    """The values in the notebook's cell that is tagged ``parameters``."""
    cells = json.loads(notebook.read_bytes())["cells"]
    cell = next(cell for cell in cells if "parameters" in cell["metadata"].get("tags", []))
    lines: list[Any] = ast.parse("".join(cell["source"])).body
    return {line.targets[0].id: ast.literal_eval(line.value) for line in lines}


def rerun(name: str, parameters: dict[str, Any], output: Path | None = None) -> list[Path]:
    """Returns the executed notebook's path, then that of a PNG file for each of its figures."""
    import papermill

    name = Path(name).name.removesuffix(".ipynb")
    values.check_names("notebook", [name], RERUNS)
    notebook, output = NOTEBOOKS / f"{name}.ipynb", output or Path(f"{name}-output.ipynb")
    if output.suffix != ".ipynb" or output.resolve() == notebook.resolve():
        raise ValueError(f"the output must be a new file that ends in .ipynb, not {output}")
    known = defaults(notebook)
    values.check_names("parameter", parameters, known)
    RERUNS[name].read(known | parameters).check()

    output.parent.mkdir(parents=True, exist_ok=True)
    try:
        executed = papermill.execute_notebook(
            notebook,
            output,
            parameters,
            progress_bar=False,
            stdout_file=sys.stdout,
            stderr_file=sys.stderr,
        )
    except papermill.PapermillExecutionError as error:
        raise ValueError(f"{error.evalue or error.ename} (see {output})") from None

    outputs = [item.get("data", {}) for cell in executed.cells for item in cell.get("outputs", [])]
    pictures = [b64decode(item["image/png"]) for item in outputs if "image/png" in item]
    paths = [output.with_name(f"{output.stem}-{i + 1}.png") for i in range(len(pictures))]
    for path, picture in zip(paths, pictures, strict=True):
        path.write_bytes(picture)
    return [output, *paths]
