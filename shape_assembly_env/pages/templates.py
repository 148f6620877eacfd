"""Filling a page's template. Whatever is put into it stays text."""

from pathlib import Path
from typing import Any

import jinja2


def filled_page(folder: Path, **values: Any) -> str:
    """The folder's page.html, which includes its styles and scripts from files beside it."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template("page.html").render(values)
