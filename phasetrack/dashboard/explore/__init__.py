"""The Explore page: one signal, its modes and its track."""

from phasetrack.dashboard.explore.page import layout, register

__all__ = ["layout", "register"]
