"""TeX as MathML, which a browser draws with no script and no download."""

import re

from markupsafe import Markup
from math_core import LatexError, LatexToMathML

# The converter recurses, and some thousands of levels would crash the process. Each
# level takes one of these characters, unless a definition multiplies them.
MAX_STRUCTURE = 800
STRUCTURE = re.compile(r"[\\{^_]")
DEFINITION = re.compile(r"\\([a-z]*command|[gex]?def|(g|future)?let|Declare\w+)\b")
# What JupyterLab accepts and the converter does not, with the nearest thing to it.
SYNONYMS = {
    r"\\[mh]box\b": r"\\text",
    r"\{split\}": "{aligned}",
    r"\{eqnarray\*?\}": "{align*}",
    r"\\tag\{([^{}]*)\}": r"\\qquad\\text{(\1)}",
}
CONVERTER = LatexToMathML(allow_unreliable_rendering=True, fancy_error=False)


def mathml(tex: str, display: bool) -> Markup:
    r"""A formula that cannot be converted is shown as it was typed.

    >>> print(mathml("a<b", display=False))
    <math><mi>a</mi><mo>&lt;</mo><mi>b</mi></math>
    >>> print(mathml(r"\nonsense", display=False))
    <code class="tex">\nonsense</code>
    """
    plain = tex
    for pattern, synonym in SYNONYMS.items():
        plain = re.sub(pattern, synonym, plain)
    if len(STRUCTURE.findall(plain)) <= MAX_STRUCTURE and not DEFINITION.search(plain):
        try:
            return Markup(
                CONVERTER.convert_with_local_state(plain, displaystyle=display)
            )
        except (LatexError, UnicodeError):
            pass
    return Markup('<code class="tex">{}</code>').format(tex)
