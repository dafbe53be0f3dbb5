"""Users' files: the store, the route that fills it, and the panel that pages put them in through."""

from phasetrack.dashboard.uploads.route import register_route as register

__all__ = ["register"]
