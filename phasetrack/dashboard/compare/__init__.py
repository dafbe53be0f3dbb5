"""The Compare page: every method's error against SNR and particle count, over many noise draws."""

from phasetrack.dashboard.compare.page import layout
from phasetrack.dashboard.compare.rendering import VIEW

register = VIEW.register

__all__ = ["layout", "register"]
