"""Non-negative independent component analysis."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from phasetrack.analysis.unmixing_methods import METHODS, iterates, with_positive_outputs
from phasetrack.arrays import FEWEST_SAMPLES, Floats, as_samples
from phasetrack.errors import InputError

MOST_SOURCES = 128
# Directions with less than this share of the largest variance hold only rounding error, even from float32 data.
RANK_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Unmixing:
    """data ~ `mixing` @ `sources`, and `sources` = `unmixing` @ data.

    `sources` has shape (sources, samples) and `mixing` (channels, sources). Each source has unit variance, and those
    that explain most come first. `negative_share` is the share of the sources' energy that is still below zero:
    under about 0.01 the data fit the model, and near 0.5 they are no non-negative mixture at all.
    """

    sources: Floats
    mixing: Floats
    unmixing: Floats
    negative_share: float


def unmix(data: ArrayLike, sources: int | None = None, method: str = "auto") -> Unmixing:
    """Separate `data`, of shape (channels, samples), into independent non-negative sources.

    The sources must come close to zero now and then; the mixing may have any signs. `sources` is their number, by
    default one for each linearly independent channel. A moment that any channel misses (NaN) is NaN in all sources.
    `method` is a key of `unmixing_methods.METHODS`; the default succeeds on sparse and on dense sources.
    """
    if method not in METHODS:
        raise InputError(f"The method is {method!r}; choose one of {', '.join(METHODS)}.", "method")
    channels = _checked_channels(data)
    complete = _complete_moments(channels)
    whitening = whitening_matrix(complete, sources)
    white = whitening @ complete
    matrix = iterates(METHODS[method](white), len(white))[-1]

    unmixing = matrix @ whitening / np.linalg.norm(matrix, axis=1, keepdims=True)
    found = unmixing @ complete
    centred = found - found.mean(axis=1, keepdims=True)
    mixing = np.linalg.solve(centred @ centred.T, centred @ complete.T).T
    order = np.argsort(-np.linalg.norm(mixing, axis=0))
    negative_share = float(np.sum(np.minimum(found, 0) ** 2) / np.sum(found**2))
    return Unmixing(unmixing[order] @ channels, mixing[:, order], unmixing[order], negative_share)


def whitening_matrix(data: Floats, sources: int | None = None) -> Floats:
    """V such that the rows of V @ data are uncorrelated, with unit variance and a positive mean.

    V comes from the centred data but is meant for the data as they are: centring would move the corner at zero that
    the methods look for. Channels are standardised first, so that their units do not matter.
    """
    spread = np.where(np.ptp(data, axis=1) > 0, data.std(axis=1), np.inf)
    variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(data / spread[:, None], bias=True)))
    count = _checked_count(sources, rank=int(np.sum(variances > RANK_TOLERANCE * variances[-1])))
    matrix = (directions[:, -count:] / np.sqrt(variances[-count:])).T / spread
    return with_positive_outputs(matrix, data.mean(axis=1))


def _checked_count(sources: int | None, rank: int) -> int:
    if rank == 0:
        raise InputError("Every channel is constant; choose other channels or another span.", "data")
    count, most = rank if sources is None else sources, min(rank, MOST_SOURCES)
    if count not in range(1, most + 1):
        raise InputError(
            f"{count} sources cannot be separated: the data hold {rank} independent channels, and the limit is "
            f"{MOST_SOURCES}. Ask for 1 to {most} sources.",
            "sources",
        )
    return int(count)


def _checked_channels(data: ArrayLike) -> Floats:
    try:
        shape = np.shape(data)
    except ValueError as error:
        raise InputError("The channels differ in length; cut them to one span.", "data") from error
    if len(shape) != 2 or not 0 < shape[0] < shape[1]:
        raise InputError(
            f"The data have shape {shape}; pass one row per channel, with more samples than channels.", "data"
        )
    return as_samples(np.ravel(data)).reshape(shape)


def _complete_moments(channels: Floats) -> Floats:
    complete = channels[:, ~np.isnan(channels).any(axis=0)]
    if complete.shape[1] < FEWEST_SAMPLES:
        raise InputError(
            f"Only {complete.shape[1]} samples are present in every channel, where {FEWEST_SAMPLES} are needed; "
            "choose a longer span or leave out the channels with gaps.",
            "data",
        )
    return complete
