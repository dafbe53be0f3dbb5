"""Estimators of phase, frequency and amplitude."""
