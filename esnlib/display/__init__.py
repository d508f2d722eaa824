"""Figures: the style of the book, and figures with controls."""

import lazy_loader

# Loaded on first use, so that choosing a style does not load the whole library.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
