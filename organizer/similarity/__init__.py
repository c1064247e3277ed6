"""Distances between tracks, their fusion, and the neighbour graph."""
