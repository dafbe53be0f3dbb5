"""The default tracker on a whole record: lock with the particle filter, then smooth with the best-supported model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from phasetrack.arrays import TAU, Band, Floats, bridged
from phasetrack.tracking.background import fit_background
from phasetrack.tracking.blocks import Blocks, Whitener
from phasetrack.tracking.families import Oscillator, Scene, Tone, fit_oscillator, refine_tone, tone_from
from phasetrack.tracking.harmonics import fit_harmonics
from phasetrack.tracking.locking import Lock, lock, to_baseband
from phasetrack.tracking.readout import read_out
from phasetrack.tracking.result import Track
from phasetrack.tracking.spikes import despiked

NOISE_FLOOR = 1e-6  # of the power in the band


def _whitener(residual: Floats, span: Band, present: Floats) -> Whitener:
    filled = bridged(np.where(present > 0, residual, np.nan))
    return Whitener(fit_background(filled, span), present)


def track_offline(
    samples: Floats, fs: float, bands: Sequence[Band], particles: int, seed: int, model: str
) -> list[Track]:
    present = np.isfinite(samples).astype(float)
    bands = [(low / fs, high / fs) for low, high in bands]
    span = (float(np.min(bands)), float(np.max(bands)))
    x = despiked(bridged(samples), max(32, round(2 / span[0])))
    x -= x.mean()
    unit = np.abs(x).max() or 1.0
    x /= unit
    whitener = _whitener(x, span, present)
    locks = lock(to_baseband(whitener(x), present, bands), fs, particles, seed)
    band, found = bands[0], locks[0]
    blocks = Blocks.for_band(band, present)
    scene = Scene(x, band, blocks, whitener)
    ramp = np.pi * sum(band)
    carrier = np.interp(blocks.centres, found.positions, found.phase - ramp * found.positions) + ramp * blocks.centres
    tone = tone_from(fit_oscillator(scene, carrier), blocks)
    tone = refine_tone(scene, tone, afresh=True, jumps=False)
    tone = refine_tone(scene, tone, afresh=True, jumps=True)
    tone = refine_tone(scene, tone, afresh=False, jumps=False)
    mean = np.average(tone.knots[2], weights=tone.knots[1] ** 2)
    carrier = mean * np.arange(len(blocks.centres))
    oscillator = fit_oscillator(scene, carrier, fit_oscillator(scene, carrier))
    edge = tone.evidence - oscillator.evidence
    if edge > 0:
        tone = replace(
            tone,
            harmonics=fit_harmonics(
                x - tone.amplitude * tone.turn.real,
                tone.amplitude * present,
                tone.turn,
                tone.knots[2].max() / TAU / blocks.length,
            ),
        )
        scene = replace(scene, whitener=_whitener(x - tone.waveform, span, present))
        tone = refine_tone(scene, tone, afresh=True, jumps=True)
        tone = refine_tone(scene, tone, afresh=False, jumps=False)
    track = read_out(scene, tone, oscillator if edge <= 0 else None, fs, unit)
    return [
        replace(
            track,
            forward=found.forward,
            explanation=(
                f"edge {edge:.0f} j{len(tone.phase_curve.jumps)},{len(tone.amplitude_curve.jumps)} h{list(tone.harmonics)} n{tone.phase_curve.noise:.2f} {tone.phase_curve.genome[:6].round(1)}",
            ),
        )
    ]
