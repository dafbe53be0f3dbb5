"""Average the particle filter with the linear experts, by how well each side has lately forecast the band."""

from typing import NamedTuple

import numpy as np

from phasetrack.arrays import TAU, Band, Complexes, Floats
from phasetrack.compiled import helper, kernel
from phasetrack.tracking import priors
from phasetrack.tracking.causal.conditioning import Rate
from phasetrack.tracking.causal.ekf import nearest_row, squared
from phasetrack.tracking.causal.linear import band_gain
from phasetrack.tracking.result import UNIFORM_PHASE_VARIANCE

# Each side's recent squared error and the log of their ratio; the linear experts' share of the answer; the resonator's
# squared departure from the band, over what is due; and the amplitude of late, while nothing disturbed the signal.
SCORE = np.dtype([(name, float) for name in ("particles", "linear", "log_ratio", "weight", "departure", "calm_size")])


class State(NamedTuple):
    """Frequencies are in radians per step of the particle filter."""

    score: np.ndarray
    forecasts: Complexes  # (steps, side): those that hindsight has yet to judge, as a ring
    gains: Floats  # of the linear expert's band-pass, every `spacing`
    spacing: float
    band: Band
    stride: int  # input samples in a working sample
    step: int  # and in a step
    delay: int  # of the working signal, in input samples
    shift: float  # in cycles per input sample
    lead: int  # of the forecasts, in steps
    score_memory: float
    log_odds: tuple[float, float, float, float, float]
    leash: float
    headroom: float
    disturbance: float


class Resonance(NamedTuple):
    """What the resonator expert says of each input sample, and the probability of its model."""

    mean: Complexes
    variance: Floats
    presence: Floats
    weight: float


def initial_state(rate: Rate, step_length: int, lead: int, lag: int) -> State:
    frequencies = np.linspace(0, 3 * rate.band[1], 2048)
    return State(
        score=np.zeros(1, SCORE),
        forecasts=np.zeros((lead + lag, 2), complex),
        gains=band_gain(frequencies, rate.band),
        spacing=float(TAU * step_length * frequencies[1]),
        band=(TAU * step_length * rate.band[0], TAU * step_length * rate.band[1]),
        stride=rate.stride,
        step=rate.stride * step_length,
        delay=rate.span - 1,
        shift=rate.shift,
        lead=lead,
        score_memory=priors.SCORE_MEMORY,
        log_odds=priors.LINEAR_LOG_ODDS,
        leash=priors.RESONATOR_LEASH,
        headroom=priors.AMPLITUDE_HEADROOM,
        disturbance=priors.DISTURBANCE,
    )


@helper
def _gain(state: State, moments: np.ndarray) -> float:
    return float(state.gains[nearest_row(state.gains, moments["frequency"] / state.spacing)])


@helper
def _analytic(moments: np.ndarray, steps: float) -> complex:
    """An oscillation's analytic signal, some steps on."""
    angle = moments["phase"] + moments["frequency"] * steps
    return complex(np.cos(angle), np.sin(angle)) * float(moments["amplitude"] * moments["share"])


@helper
def _unproved(state: State, estimate: np.ndarray, steps: float) -> complex:
    """Another oscillation in the band is a part of the rhythm, until it has proved distinct."""
    return _analytic(estimate["other"], steps) * _gain(state, estimate["other"]) * float(1 - estimate["distinct"])


@helper
def _or_absent(variance: float, presence: float, if_absent: float) -> float:
    """A variance grows to `if_absent` as presence falls from a half to nothing."""
    return variance + max(1 - 2 * presence, 0.0) * max(if_absent - variance, 0.0)


@helper
def _judge(state: State, estimate: np.ndarray, band: np.ndarray, step: int) -> None:
    """Score the forecasts that hindsight has reached, and make new ones."""
    score, sought, forecasts = state.score[0], estimate["sought"], state.forecasts[step % len(state.forecasts)]
    if step > 2 * len(state.forecasts) and estimate["is_observed"]:
        pace = (state.band[1] - state.band[0]) / TAU / state.score_memory
        score["particles"] += (squared(band["hindsight"] - forecasts[0]) - score["particles"]) * pace
        score["linear"] += (squared(band["hindsight"] - forecasts[1]) - score["linear"]) * pace
        score["log_ratio"] = np.log(score["particles"] + 1e-290) - np.log(score["linear"] + 1e-290)
    own = _analytic(sought, state.lead) * _gain(state, sought) * (1 - sought["leak"]) ** state.lead
    forecasts[0], forecasts[1] = own + _unproved(state, estimate, state.lead), band["ahead"]


@kernel
def average(
    state: State,
    seen: int,
    estimates: np.ndarray,
    presences: Floats,
    bands: np.ndarray,
    resonance: Resonance,
    series: Floats,
) -> None:
    """Fill `series`, with the rows of a track after its time, for the input samples that follow `seen` earlier ones.

    The particle filter's `estimates` and `presences`, and the linear expert's `bands`, start with the last that were
    known before these samples. Frequencies come out in cycles per sample.
    """
    step, sample, score = 0, 0, state.score[0]
    centre, width = (state.band[0] + state.band[1]) / 2, state.band[1] - state.band[0]
    pace = width / TAU / state.step  # of a mean over one cycle
    for index in range(series.shape[1]):
        count = seen + index + 1
        sample += count % state.stride == 0
        if count % state.step == 0:
            step += 1
            _judge(state, estimates[step], bands[sample], count // state.step)
        estimate, elapsed = estimates[step], (count % state.step + state.delay) / state.step
        sought, part = estimate["sought"], _unproved(state, estimate, elapsed)
        own, in_band = _analytic(sought, elapsed) + part, min(sought["in_band"], 1.0)
        own_variance = sought["phase_variance"] + squared(part) / (2 * squared(own) + 1e-300)

        # The linear experts: the band, whose own noise is error too, or the resonator while it keeps near the band.
        angle = centre * (count % state.stride) / state.step
        band = bands[sample]["now"] * complex(np.cos(angle), np.sin(angle))
        spread = bands[sample]["variance"] + estimate["noise"] * 4 * width / TAU
        departure = squared(resonance.mean[index] - band) / (spread + resonance.variance[index] + 1e-300)
        score["departure"] += (min(departure, 100.0) - score["departure"]) * pace
        trust = resonance.weight / (1 + (score["departure"] / state.leash) ** 4)
        linear, spread = (
            band + trust * (resonance.mean[index] - band),
            spread + trust * (resonance.variance[index] - spread),
        )
        linear_variance = min(spread / (2 * squared(linear) + 1e-300), UNIFORM_PHASE_VARIANCE)

        own_variance = min(own_variance, UNIFORM_PHASE_VARIANCE)
        log_odds = state.log_odds[0] + state.log_odds[1] * score["log_ratio"]
        log_odds += state.log_odds[2] * np.log(_or_absent(own_variance, presences[step], UNIFORM_PHASE_VARIANCE) + 1e-9)
        log_odds += state.log_odds[3] * np.log(linear_variance + 1e-9)
        # If the particles too find a rhythm driven by noise, the resonator's filter is the exact one.
        log_odds += state.log_odds[4] * trust * min(sought["leak"] * TAU / width, 1.0)
        weight = score["weight"] = 1 - in_band / (1 + np.exp(min(log_odds, 50.0)))
        presence = series[6, index] = max(presences[step], weight * trust * in_band * resonance.presence[index])

        turns = np.angle(own + weight * (linear - own)) / TAU + state.shift * (count - 1)
        variance = own_variance + weight * (linear_variance - own_variance)
        variance += weight * (1 - weight) * np.angle(linear * own.conjugate()) ** 2
        series[0, index] = TAU * (turns - np.rint(turns))
        series[3, index] = np.sqrt(min(_or_absent(variance, presence, UNIFORM_PHASE_VARIANCE), UNIFORM_PHASE_VARIANCE))

        off_centre = (sought["frequency"] - centre) * in_band
        variance = _or_absent(sought["frequency_variance"], presences[step], width**2 / 12 + off_centre**2)
        series[1, index] = (centre + off_centre) / state.step / TAU + state.shift
        series[4, index] = np.sqrt(variance + (1 - in_band) * width**2 / 12) / state.step / TAU

        apart = abs(linear) - abs(own)
        size = abs(own) + weight * apart
        variance = (1 - weight) * (sought["amplitude_variance"] + weight * apart**2) + weight * spread / 2
        if estimate["misfit"] <= state.disturbance * estimate["usual_misfit"]:
            score["calm_size"] += (size - score["calm_size"]) * pace
        elif size > score["calm_size"]:
            size, variance = score["calm_size"], variance + (size - score["calm_size"]) ** 2
        # The band holds what the linear experts say, give or take their error and whatever the particles do better.
        slack = state.headroom * np.sqrt(spread) + np.sqrt(max(score["linear"] - score["particles"], 0.0))
        most = (max(abs(band), abs(linear)) + slack) / max(_gain(state, sought), 0.1)
        if abs(own) > 4 * most:  # the particles are following something that is not in the band
            presence = series[6, index] = presence * 4 * most / abs(own)
        if size > most:
            size, variance = most, variance + (size - most) ** 2
        series[2, index] = min(2 * presence, 1.0) * size
        series[5, index] = np.sqrt(_or_absent(variance, presence, variance + size**2))
