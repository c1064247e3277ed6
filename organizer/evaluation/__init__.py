"""Protocols, data set readers and plots for comparing methods."""
