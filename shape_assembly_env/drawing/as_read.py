from .numbered import reading_png

__all__ = ["reading_png"]
