"""The Channels page: phase synchrony between the channels of a recording, and the sources of their power."""

from phasetrack.dashboard.channels.page import layout, register

__all__ = ["layout", "register"]
