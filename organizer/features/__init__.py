"""Samples in, arrays out. Nothing here knows of files, SQL or the terminal."""
