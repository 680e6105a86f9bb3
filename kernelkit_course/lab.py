"""``kernelkit init`` and ``kernelkit lab``: get the notebooks, and open them."""

import os
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

from .locations import enclosing_checkout, materials

WELCOME = "lectures/00_welcome.ipynb"
COURSE_FILES = [
    "lectures/*.ipynb",
    "assignments/*/*.ipynb",
    "assignments/*/handout/**/*",
]
DEFAULT_FOLDER = "kernel-course"


def init(
    folder: Annotated[Path, typer.Argument(help="Where to put the notebooks.")],
) -> None:
    """Copy the lectures and homework into a folder. Nothing there is overwritten."""
    source = materials()
    copied = kept = 0
    found = (path for pattern in COURSE_FILES for path in source.glob(pattern))
    for original in filter(Path.is_file, found):
        target = folder / original.relative_to(source)
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with target.open("xb") as file:
                file.write(original.read_bytes())
            copied += 1
        except FileExistsError:
            kept += 1
    typer.echo(f"{folder}: copied {copied} files, and left {kept} as they were.")


def lab(
    folder: Annotated[
        Path | None,
        typer.Argument(
            help="The folder for your copy of the course.",
            show_default=f"the copy you are in, or else ./{DEFAULT_FOLDER}",
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a web browser.")] = True,
    port: Annotated[int, typer.Option(help="The first port to try.")] = 8888,
) -> None:
    """Open the course in JupyterLab."""
    from jupyterlab.labapp import LabApp

    folder = (folder or _enclosing_course() or Path(DEFAULT_FOLDER)).resolve()
    if folder != enclosing_checkout(folder):
        init(folder)
    os.environ.update(course_environment())
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={folder}",
            f"--ServerApp.port={port}",
            f"--ServerApp.open_browser={browser}",
            "--ServerApp.allow_root=True",  # as in a container
            f"--LabApp.default_url=/lab/tree/{WELCOME}",
        ]
    )


def course_environment() -> dict[str, str]:
    """Make Jupyter's kernels and terminals use the Python that has kernelkit."""
    path = [sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]
    return {"JUPYTER_PREFER_ENV_PATH": "1", "PATH": os.pathsep.join(path)}


def _enclosing_course() -> Path | None:
    here = Path.cwd()
    return next((f for f in (here, *here.parents) if (f / WELCOME).is_file()), None)
