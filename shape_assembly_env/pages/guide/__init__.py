"""One page that shows a person at the table where each piece goes."""

from ...answer import Answer
from ...scans.scan import Scan


def guide_html(answer: Answer, scan: Scan | None = None) -> str:
    """The result beside the numbered sheets, or the fragments as drawn. It needs no other file."""
    from .page import rendered  # Pillow, Jinja and matplotlib are slow to import.

    return rendered(answer, scan)
