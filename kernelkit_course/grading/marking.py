"""Serve nbgrader's formgrader on a grading folder, offline and with the rubric at hand.

Only its marking pages are served. Its other buttons would run students' code outside
the sandbox, and overwrite the results.
"""

import logging
import os
import re
from collections.abc import Callable
from importlib.resources import files
from typing import Any
from urllib.parse import quote

from jinja2 import ChoiceLoader, DictLoader
from jupyter_server.serverapp import ServerApp
from markupsafe import Markup, escape
from nbconvert import HTMLExporter
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from nbgrader.server_extensions.formgrader import apihandlers, handlers
from nbgrader.server_extensions.formgrader.formgrader import FormgradeExtension
from tornado import web
from traitlets.config import Config

from kernelkit_course.engine.assignment import grade_id
from kernelkit_course.feedback import markup
from kernelkit_course.grading.folder import Folder, key
from kernelkit_course.grading.standings import Standing

MARKING_HANDLERS = (
    handlers.GradebookNotebookSubmissionsHandler,
    handlers.SubmissionHandler,
    handlers.SubmissionNavigationHandler,
    apihandlers.SubmittedNotebookCollectionHandler,
    apihandlers.FlagSubmissionHandler,
    apihandlers.GradeCollectionHandler,
    apihandlers.GradeHandler,
    apihandlers.CommentCollectionHandler,
    apihandlers.CommentHandler,
    web.StaticFileHandler,
)
# A picture from elsewhere would tell its author when, and from where, they were marked.
POLICY = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"
# We announce the address ourselves, and use no exchange directory.
NOISE = r"\?token=|Unwritable directory|received signal|Shutting down"
LIST_PAGE = "{% extends 'base.tpl' %}{% block title %}Marking{% endblock %}"
LIST_PAGE += "{% block sidebar %}{% endblock %}"
# Stands in for the template that loads MathJax from the internet.
SCRIPTS = "{% macro mathjax(url) %}<script src='/marking.js'></script>{% endmacro %}"


class MarkingPage(HTMLExporter):
    """The formgrader's page for one notebook, with our notes and rubrics added."""

    def __init__(
        self,
        folder: Folder,
        standings: list[Standing],
        is_flagged: Callable[[str], bool],
    ) -> None:
        super().__init__(
            template_name="formgrade",
            extra_template_basedirs=[handlers.template_path],
            extra_loaders=[DictLoader({"mathjax.html.j2": SCRIPTS})],
            exclude_input_prompt=True,
            exclude_output_prompt=True,
        )
        self.items = {item.name: item for item in folder.settings.items}
        self.standings = {key(s.student): s for s in standings if s.outcome}
        self.is_flagged = is_flagged

    def default_filters(self) -> Any:
        yield from super().default_filters()
        for name in ("markdown2html", "strip_files_prefix"):
            yield name, lambda html: html  # `from_notebook_node` has made it, safely

    def from_notebook_node(
        self, nb: NotebookNode, resources: Any = None, **kw: Any
    ) -> Any:
        for name in ("first_name", "last_name"):
            resources[name] = escape(resources[name] or "")
        notes = markup.render(
            "marking_notes.html",
            standing=self.standings.get(resources["student"]),
            flagged=self.is_flagged(resources["submission_id"]),
            written=[item for item in self.items.values() if not item.is_test],
        )
        cells = [new_markdown_cell(notes)]
        for cell in nb.cells:
            cells.append(cell)
            if cell.cell_type == "markdown":
                cell.source = str(markup.markdown(cell.source, cell.metadata.given))
            for output in cell.get("outputs", []):
                if "data" in output:
                    output.data = {"text/html": str(markup.output(output.data))}
            item = self.items.get(grade_id(cell))
            if item and item.rubric:
                cells.append(new_markdown_cell(_rubric(item.rubric, cell.cell_type)))
        nb.cells = cells
        return super().from_notebook_node(nb, resources, **kw)


def _rubric(text: str, cell_type: str) -> str:
    text = re.sub(r"(?m)^.*BEGIN MARK SCHEME.*$", "**Mark scheme**\n", text)
    text = re.sub(r"(?m)^.*(BEGIN|END) (SOLUTION|MARK SCHEME).*$", "", text)
    body = markup.code(text) if cell_type == "code" else markup.markdown(text, True)
    box = '<details class="rubric" open><summary>Model answer</summary>{}</details>'
    return str(Markup(box).format(body))


class Script(web.RequestHandler):
    def get(self) -> None:
        ours = files(__package__).joinpath("templates/marking.js").read_text("utf-8")
        self.set_header("Content-Type", "text/javascript; charset=utf-8")
        self.write(f"{markup.mathjax()}\n{ours}")


class Server(ServerApp):
    """A Jupyter server with nothing but its login: no kernels, files or extensions."""

    default_services = ("auth", "security")  # type: ignore[assignment]

    def find_server_extensions(self) -> None:
        pass

    def load_config_file(self, *args: Any, **kwargs: Any) -> None:
        """The user's own Jupyter settings may have turned the token off."""


def serve(
    folder: Folder,
    standings: list[Standing],
    port: int,
    browser: bool,
    announce: Callable[[str], None],
) -> None:
    """Run until Ctrl-C, on this machine only and behind a token."""
    os.chdir(folder.root)  # nbgrader runs any nbgrader_config.py in the working folder
    homework = quote(folder.settings.homework)
    start = f"/formgrader/gradebook/{homework}/{homework}"
    config = Config()
    config.CourseDirectory.root = str(folder.root)
    config.CourseDirectory.db_url = "sqlite:///gradebook.db"
    config.ServerApp.update(
        ip="127.0.0.1",
        port=port,
        root_dir=str(folder.root),
        default_url=start,
        open_browser=browser,
        allow_root=True,
        answer_yes=True,
        log_level=logging.ERROR,
        tornado_settings={"headers": {"Content-Security-Policy": POLICY}},
    )
    # Or a login on one of nbgrader's pages would hold for that page alone.
    config.IdentityProvider.cookie_options = {"path": "/"}
    server = Server.instance(config=config)
    server.initialize([])
    server.log.addFilter(lambda record: not re.search(NOISE, str(record.msg)))

    formgrader = FormgradeExtension(parent=server)
    formgrader.root_dir, formgrader.log = server.root_dir, server.log
    formgrader.load_config = lambda: config
    formgrader.load_config_file = lambda **_: None
    formgrader.initialize([])
    formgrader.init_tornado_settings(server.web_app)
    settings = server.web_app.settings

    def is_flagged(submission: str) -> bool:
        gradebook = settings["nbgrader_gradebook"]
        return bool(gradebook.find_submission_notebook_by_id(submission).flagged)

    settings["nbgrader_exporter"] = MarkingPage(folder, standings, is_flagged)
    pages = settings["nbgrader_jinja2_env"]
    ours = DictLoader({"gradebook_base.tpl": LIST_PAGE})
    pages.loader = ChoiceLoader([ours, pages.loader])
    routes = [*handlers.default_handlers, *apihandlers.default_handlers]
    server.web_app.add_handlers(
        ".*$",
        [
            *(route for route in routes if route[1] in MARKING_HANDLERS),
            (
                "/formgrader/static/(.*)",
                web.StaticFileHandler,
                {"path": handlers.static_path},
            ),
            ("/marking.js", Script),
            ("/formgrader.*", web.RedirectHandler, {"url": start, "permanent": False}),
        ],
    )

    def ready() -> None:
        token = server.identity_provider.token
        announce(f"http://127.0.0.1:{server.port}{start}?token={token}")

    server.io_loop.add_callback(ready)
    server.start()
