"""Conway's Life and the other B/S rules."""

from gpuca.life.board import Life

__all__ = ["Life"]
