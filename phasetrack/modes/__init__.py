"""Empirical mode decomposition and its ensembles."""
