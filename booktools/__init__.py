"""The tools that build and check the book. They are no part of ``esnlib``."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIBRARY = ROOT / "esnlib"
