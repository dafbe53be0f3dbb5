"""The Bayesian Cramér-Rao bound on the error of any tracker, given the model that made the signal.

A sample of amplitude a in noise of variance v carries a^2 / (2 v) of information about the phase. The bound grants
the tracker the amplitude, the other components and the kind of FM. Coloured noise counts at its level at the carrier.
Order h turns h times as fast, so it adds h^2 times the information of a fundamental of its size.
"""

import numpy as np

from phasetrack.analysis.accuracy import Errors, scored_rms, truth_in_band
from phasetrack.arrays import TAU, Band, Floats
from phasetrack.signals.synthesis import (
    Component,
    Synthesis,
    Truth,
    meander_terms,
    noise_spectrum,
    noise_variance,
    overtone_sizes,
    wander_memory,
)

_INTEGRATION_POINTS = 2000
# The work grows as the square of this.
MOST_MEANDER_TERMS = 100


def error_bound(synthesis: Synthesis, band: Band) -> Errors | None:
    """The least RMS phase and frequency errors for the component in the band; the amplitude's is NaN.

    None where `bound_or_reason` gives a reason.
    """
    bound = bound_or_reason(synthesis, band)
    return None if isinstance(bound, str) else bound


def bound_or_reason(synthesis: Synthesis, band: Band) -> Errors | str:
    """The bound, or a sentence on why there is none."""
    signal = synthesis.render()
    truth = truth_in_band(signal.truths, band)
    if truth is None or synthesis.snr_db is None:
        return "A Cramér-Rao bound needs noise, and a component in the band."
    component = next(made for made, its in zip(synthesis.components, signal.truths, strict=True) if its is truth)
    if component.reset_rate:
        return "A phase that jumps has no Cramér-Rao bound."
    meanders = component.fm == "meander" and component.fm_depth
    if meanders and meander_terms(component.fm_rate, signal.time) > MOST_MEANDER_TERMS:
        return "This meander has too many turns for its Cramér-Rao bound to be worked out; shorten or slow it."
    sizes = {1: np.ones(synthesis.length), **overtone_sizes(component, truth, synthesis.fs)}
    orders = np.array(list(sizes))
    variance = np.full(len(orders), noise_variance(signal.clean, synthesis.snr_db))
    if synthesis.noise != "white":
        frequencies = np.fft.rfftfreq(synthesis.length, 1 / synthesis.fs)
        variance *= np.interp(
            orders * component.frequency, frequencies[1:], noise_spectrum(synthesis.noise, synthesis.length)[1:]
        )
    information = truth.amplitude**2 * ((orders**2 / (2 * variance)) @ np.square(list(sizes.values())))
    if component.fm == "wander" and component.fm_depth:
        return _wander_bound(component, synthesis.fs, scored_rms(np.sqrt(information), truth) ** 2)
    return _parametric_bound(component, signal.time, information, truth)


def _parametric_bound(component: Component, time: Floats, information: Floats, truth: Truth) -> Errors:
    """The phase is a curve with a few unknown constants. With flat priors on them, this is the classical bound."""
    phase, rate = _sensitivities(component, time - time.mean())
    # With A'A the information matrix, a sample with sensitivity s has the variance |s pinv(A)|^2.
    triangle = np.linalg.qr(phase * np.sqrt(information)[:, None], mode="r")
    root = np.linalg.pinv(triangle)
    phase_sd, rate_sd = (np.linalg.norm(sensitivity @ root, axis=1) for sensitivity in (phase, rate))
    return Errors(scored_rms(phase_sd, truth), scored_rms(rate_sd, truth) / TAU, np.nan)


def _sensitivities(component: Component, time: Floats) -> tuple[Floats, Floats]:
    """How the phase, and its rate of change, depend on each unknown constant: one column for each."""
    ones = np.ones_like(time)
    columns = [(ones, 0 * ones), (time, ones)]
    if component.fm_depth and component.fm == "chirp":
        columns.append((time**2, 2 * time))
    elif component.fm_depth and component.fm == "meander":
        # Its cosines count time from half a step before the first sample.
        step = time[1] - time[0]
        speeds = np.pi / (len(time) * step) * np.arange(1, meander_terms(component.fm_rate, time - time[0]) + 1)
        angles = np.outer(speeds, time - time[0] + step / 2)
        columns += zip(np.sin(angles), speeds[:, None] * np.cos(angles), strict=True)
    elif component.fm_depth:
        speed = TAU * component.fm_rate
        sine, cosine = np.sin(speed * (time - time[0])), np.cos(speed * (time - time[0]))
        # The depth, the timing and the rate of the modulation.
        columns += [(sine, speed * cosine), (cosine, -speed * sine), (time * cosine, cosine - speed * time * sine)]
    phase, rate = np.transpose(columns, (1, 2, 0))
    return phase, rate


def _wander_bound(component: Component, fs: float, information: float) -> Errors:
    """The error of the Wiener smoother on an endless record of even amplitude, which a real one can only exceed."""
    pole, gain = wander_memory(component, fs)
    angle = np.geomspace(1e-6 * (1 - pole), np.pi, _INTEGRATION_POINTS)
    frequency_prior = (component.fm_depth * gain) ** 2 / np.abs(1 - pole * np.exp(-1j * angle)) ** 4
    phase_prior = frequency_prior * (np.pi / fs / np.tan(angle / 2)) ** 2
    remaining = np.array([phase_prior, frequency_prior]) / (1 + information * phase_prior)
    phase, frequency = np.sqrt(np.trapezoid(remaining, angle) / np.pi)
    return Errors(phase, frequency, np.nan)
