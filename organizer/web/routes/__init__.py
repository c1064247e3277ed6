"""The page's API: a module for each view, and one for audio and covers."""
