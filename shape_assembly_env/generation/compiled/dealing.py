from .scrambling import write_shapes as stock_board

__all__ = ["stock_board"]
