"""Track the phase, frequency and amplitude of noisy oscillations."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phasetrack.analysis.synchrony import synchrony as synchrony
    from phasetrack.analysis.synchrony import synchrony_matrix as synchrony_matrix
    from phasetrack.analysis.unmixing import unmix as unmix
    from phasetrack.errors import InputError as InputError
    from phasetrack.modes.decomposition import decompose as decompose
    from phasetrack.signals.reading import read as read
    from phasetrack.signals.synthesis import Component as Component
    from phasetrack.signals.synthesis import synthesize as synthesize
    from phasetrack.tracking.api import track as track
    from phasetrack.tracking.api import track_many as track_many
    from phasetrack.tracking.bands import suggest_bands as suggest_bands
    from phasetrack.tracking.causal.tracker import Tracker as Tracker
    from phasetrack.tracking.result import Track as Track

# Imported on first use, so that `phasetrack --help` does not wait for numba and scipy.
_MODULE_OF = {
    "Component": "signals.synthesis",
    "InputError": "errors",
    "Track": "tracking.result",
    "Tracker": "tracking.causal.tracker",
    "decompose": "modes.decomposition",
    "read": "signals.reading",
    "suggest_bands": "tracking.bands",
    "synchrony": "analysis.synchrony",
    "synchrony_matrix": "analysis.synchrony",
    "synthesize": "signals.synthesis",
    "track": "tracking.api",
    "track_many": "tracking.api",
    "unmix": "analysis.unmixing",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'phasetrack' has no attribute {name!r}")
    return getattr(import_module(f"phasetrack.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
