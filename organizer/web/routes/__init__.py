"""The page's API: a module for each view, and for what the views share: state, changes, genres and media."""
