"""Organize a music collection by your own genres."""

__version__ = "0.2.0"
