"""The Export menu, and the routes behind it. `assets/downloads.js` is the browser's half."""

from phasetrack.dashboard.downloads.routes import register

__all__ = ["register"]
