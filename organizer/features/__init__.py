"""Samples in, arrays out. Nothing here knows of files, SQL or the terminal."""

# Raise these with any change to what the scan computes, so that stored tracks are analysed again.
VERSION = 1
DEEP_VERSION = 1
