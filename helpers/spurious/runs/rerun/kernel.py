"""Execute a notebook with papermill, in this very Python."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


def execute(notebook: Path, output: Path, parameters: dict[str, Any]) -> Any:
    """Its text goes to the terminal too. ``output`` is saved as it goes, and after a failure."""
    import papermill
    from jupyter_client import AsyncKernelManager
    from jupyter_client.kernelspec import KernelSpecManager

    class OwnKernel(AsyncKernelManager):
        def __init__(self, **settings: Any) -> None:
            # An installed kernel called python3 might start another environment's Python.
            settings["kernel_spec_manager"] = KernelSpecManager(kernel_dirs=[])
            if os.name == "posix":  # private sockets, in place of ports that any user can reach
                settings |= {"transport": "ipc", "ip": f"{sockets}/k"}
            super().__init__(**settings)

    # A socket's path may have about 100 characters, which a cluster's TMPDIR can exceed.
    with TemporaryDirectory(dir="/tmp" if os.access("/tmp", os.W_OK) else None) as sockets:
        try:
            return papermill.execute_notebook(
                notebook,
                output,
                parameters,
                progress_bar=False,
                stdout_file=sys.stdout,
                stderr_file=sys.stderr,
                kernel_manager_class=OwnKernel,
            )
        except papermill.PapermillExecutionError as error:
            raise ValueError(f"{error.evalue or error.ename} (see {output})") from None
