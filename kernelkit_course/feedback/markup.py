"""Turn a notebook into HTML in which whatever a student wrote stays text."""

import re
from functools import cache, lru_cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from kernelkit_course.feedback.maths import mathml
from kernelkit_course.grading.tables import points

# Longer cells are shown as they are: parsing them could hold up the class.
MAX_FORMATTED_CHARACTERS = 20_000
BASE64 = re.compile(r"base64,[A-Za-z0-9+/=]+")


def _maths(tex: str, options: dict[str, Any]) -> str:
    return mathml(tex, display=bool(options["display_mode"]))


@cache
def _parser(allow_html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": allow_html})
    parser.enable(["table", "strikethrough"])
    parser.use(
        dollarmath_plugin, renderer=_maths, double_inline=True, allow_labels=False
    )
    return parser.use(amsmath_plugin, renderer=lambda tex: mathml(tex, display=True))


def markdown(source: str, allow_html: bool = False) -> Markup:
    """Markdown with dollar maths.

    >>> print(markdown("<b>if</b> $a<b$"))
    <p>&lt;b&gt;if&lt;/b&gt; <span class="math inline"><math><mi>a</mi><mo>&lt;...
    """
    # A pasted photo has millions of characters, which the parser need not see.
    pictures: dict[str, str] = {}

    def set_aside(match: re.Match[str]) -> str:
        label = f"base64,{len(pictures)}"
        pictures[label] = match[0]
        return label

    text = BASE64.sub(set_aside, source)
    if len(text) > MAX_FORMATTED_CHARACTERS:
        return Markup("<pre>{}</pre>").format(text)
    html = _parsed(text, allow_html)
    return Markup(BASE64.sub(lambda match: pictures.pop(match[0], ""), html))


@lru_cache(maxsize=256)  # most cells are the same for the whole class
def _parsed(text: str, allow_html: bool) -> str:
    return _parser(allow_html).render(text)


@lru_cache(maxsize=256)
def inline(source: str) -> Markup:
    """One line of Markdown, such as a title, with no paragraph around it."""
    return Markup(_parser(allow_html=False).renderInline(source))


def code(source: str) -> Markup:
    if len(source) > MAX_FORMATTED_CHARACTERS:
        return Markup("<pre>{}</pre>").format(source)
    return _highlighted(source)


@lru_cache(maxsize=256)
def _highlighted(source: str) -> Markup:
    return Markup(highlight(source, PythonLexer(), HtmlFormatter()))


def output(data: dict[str, str]) -> Markup:
    """One rich output of a `safe_copy`: Markdown, or a picture."""
    ((kind, content),) = data.items()
    if kind == "text/markdown":
        return markdown(content)
    picture = Markup(
        '<img src="data:{};base64,{}" alt="The figure that this cell drew">'
    )
    return picture.format(kind, content)


def environment() -> Environment:
    """This package's templates, with the filters above."""
    templates = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        markdown=markdown, inline=inline, code=code, output=output, points=points
    )
    templates.globals.update(
        code_style=Markup(HtmlFormatter().get_style_defs(".highlight")),
    )
    return templates


_templates = cache(environment)


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)
