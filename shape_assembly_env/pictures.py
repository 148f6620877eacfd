"""Scans of real pieces, and answers drawn with the pieces' own pixels."""

from .display.numbered import answer_png, scan_png
from .files.pictures import read_scan
from .guide import guide_html
from .scan import Scan, SetAside, Sheet

__all__ = ["Scan", "SetAside", "Sheet", "answer_png", "guide_html", "read_scan", "scan_png"]
