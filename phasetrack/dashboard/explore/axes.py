"""Where each panel of the timeline lies."""

from phasetrack.dashboard.explore.view_model import ViewModel

SIGNAL_AXIS, MODES_AXIS, FREQUENCY_AXIS, PHASE_AXIS, HEALTH_AXIS, AMPLITUDE_AXIS = "y", "y2", "y3", "y4", "y5", "y6"
MARGIN = {"l": 142, "r": 10, "t": 26, "b": 36, "autoexpand": False}

_SYNTHETIC = {
    SIGNAL_AXIS: (0.85, 1.0),
    MODES_AXIS: (0.535, 0.835),
    FREQUENCY_AXIS: (0.285, 0.52),
    PHASE_AXIS: (0.105, 0.26),
    HEALTH_AXIS: (0.0, 0.08),
}
_RECORDED = {
    SIGNAL_AXIS: (0.87, 1.0),
    MODES_AXIS: (0.585, 0.855),
    FREQUENCY_AXIS: (0.365, 0.565),
    AMPLITUDE_AXIS: (0.23, 0.34),
    PHASE_AXIS: (0.11, 0.2),
    HEALTH_AXIS: (0.0, 0.08),
}


def domains(view: ViewModel) -> dict[str, tuple[float, float]]:
    """Each panel's bottom and top. A recording's rhythm may be too faint to see in the signal, so it gets one more."""
    return _SYNTHETIC if view.source.truths else _RECORDED
