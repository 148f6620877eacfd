"""What a comparison writes: tables, a gallery and a page."""

import os
from pathlib import Path

from ...evaluation.comparison import Comparison
from ...evaluation.suites import Published


def write_report(
    comparison: Comparison, out: str | os.PathLike[str], published: Published | None = None
) -> None:
    """Write report.html, gallery.png and the table as CSV, Markdown and LaTeX to the folder `out`.

    `published` maps (scenario, agent) to an IoU from the literature, to show beside ours. A
    method that is no agent here gets a row of its own.
    """
    from .page import write_folder  # matplotlib is slow to import.

    write_folder(comparison, Path(out), published)
