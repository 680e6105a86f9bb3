"""``kernelkit lab``: open the course in JupyterLab."""

import os
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

from kernelkit_course.locations import WELCOME, enclosing_checkout, enclosing_course
from kernelkit_course.student.edition import TOP_FOLDER
from kernelkit_course.student.init import init

# Jupyter settings that turn off those of nbgrader's menus that need an exchange.
_NO_EXCHANGE = Path(__file__).with_name("no_exchange")
_DEFAULT_EXCHANGE = "/usr/local/share/nbgrader/exchange"


def lab(
    folder: Annotated[
        Path | None,
        typer.Argument(
            help="The folder for your copy of the course.",
            show_default=f"the copy you are in, or else ./{TOP_FOLDER}",
        ),
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open a web browser.")] = True,
    port: Annotated[int, typer.Option(help="The first port to try.")] = 8888,
) -> None:
    """Open the course in JupyterLab."""
    from jupyterlab.labapp import LabApp

    folder = (folder or enclosing_course() or Path(TOP_FOLDER)).resolve()
    if folder != enclosing_checkout(folder):
        init(folder)
    os.environ.update(course_environment())
    if not has_exchange(folder):
        paths = [os.environ.get("JUPYTER_CONFIG_PATH"), str(_NO_EXCHANGE)]
        os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, paths))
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


def has_exchange(folder: Path) -> bool:
    """Whether nbgrader has somewhere to fetch homework from: a folder, or a plugin."""
    from jupyter_core.paths import jupyter_config_path
    from traitlets.config import Application

    reader = Application()
    reader.load_config_file("nbgrader_config", [str(folder), *jupyter_config_path()])
    root = reader.config.Exchange.get("root", _DEFAULT_EXCHANGE)
    return bool(reader.config.ExchangeFactory) or Path(root).is_dir()
