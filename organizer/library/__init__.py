"""The store, and the jobs on it: scan, label, predict, tag and playlists."""
