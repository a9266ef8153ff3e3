"""Templates, and what every page is sent with."""

import re
from collections.abc import Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse

from gose import __version__
from gose.prediction import score_text

STATIC = Path(__file__).with_name("static")
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
ASPECT_NAMES = {"MF": "Molecular function", "BP": "Biological process", "CC": "Cellular component"}
ASPECT_QUESTIONS = {"MF": "What it does", "BP": "What it takes part in", "CC": "Where it is"}
CONFIDENCE = ((0.8, "Very likely"), (0.6, "Likely"), (0.4, "Even odds"), (0.2, "Possible"), (0, "Unlikely"))


def confidence(score: float) -> str:
    return next(words for least, words in CONFIDENCE if score >= least)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def roughly(seconds: float) -> str:
    """
    >>> roughly(20), roughly(200), roughly(9000)
    ('under a minute', 'about 3 minutes', 'about 2.5 hours')
    """
    minutes = timedelta(seconds=seconds) / timedelta(minutes=1)
    if minutes < 1:
        return "under a minute"
    return f"about {plural(round(minutes), 'minute')}" if minutes < 90 else f"about {minutes / 60:.1f} hours"


templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    lstrip_blocks=True,
)
templates.filters.update(
    score=score_text,
    confidence=confidence,
    plural=plural,
    titled=lambda description: re.split(r"(?:^| )O[SX]=", description)[0],  # Without UniProt's fields.
    roughly=roughly,
    number="{:,}".format,
    percent="{:.0%}".format,
    sentence=lambda text: text[:1].upper() + text[1:].rstrip(".") + ".",
)
templates.globals.update(
    version=__version__, ASPECT_NAMES=ASPECT_NAMES, ASPECT_QUESTIONS=ASPECT_QUESTIONS, CONFIDENCE=CONFIDENCE
)


def render(
    request: Request,
    template: str,
    status: int = 200,
    headers: Mapping[str, str] | None = None,
    **context: Any,
) -> HTMLResponse:
    page = templates.get_template(template).render(root=request.scope["root_path"], **context)
    return HTMLResponse(page, status, {**(headers or {}), "Content-Security-Policy": POLICY})


def see(request: Request, path: str) -> RedirectResponse:
    return RedirectResponse(request.scope["root_path"] + path, 303)
