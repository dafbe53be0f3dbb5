"""One step of the causal filter's particles, a tile of them at a time.

A particle holds its own dynamics and an extended Kalman filter over six errors: the complex amplitude along and across
its own direction, the mean frequency, and the swing, speed and stiffness of a spring that modulates the frequency.
"""

import numpy as np
from numpy import float32

from phasetrack.arrays import Floats
from phasetrack.compiled import helper
from phasetrack.tracking.vectormath import sincos

TILE = 32
SIZE = 6
# Rows of a tile: the Kalman mean (with the phasor in place of ACROSS), running estimates, dynamics, and covariance.
AMPLITUDE, ACROSS, MEAN, SWING, SPEED, STIFFNESS = range(SIZE)
COSINE, SINE, WEIGHT, NOISE, POWER = ACROSS, *range(SIZE, SIZE + 4)
LEAK, SWELL, DIFFUSION, WANDER, FRICTION, DRIVE = range(POWER + 1, POWER + 7)
RESPONSE = DRIVE + 1  # 8 rows: two observations' complex responses and their derivatives, at this frequency
COVARIANCE = RESPONSE + 8
ROWS = COVARIANCE + SIZE * (SIZE + 1) // 2
TAIL = 15  # degrees of freedom of the Student-t weights

Six = tuple[float, float, float, float, float, float]


@helper
def cell(row: int, column: int) -> int:
    """The row of a tile that holds an entry of the symmetric covariance."""
    far, near = max(row, column), min(row, column)
    return COVARIANCE + far * (far + 1) // 2 + near


@helper
def _row(tile: Floats, lane: int, row: int) -> Six:
    return (
        tile[cell(row, 0) * TILE + lane],
        tile[cell(row, 1) * TILE + lane],
        tile[cell(row, 2) * TILE + lane],
        tile[cell(row, 3) * TILE + lane],
        tile[cell(row, 4) * TILE + lane],
        tile[cell(row, 5) * TILE + lane],
    )


@helper
def _store(tile: Floats, lane: int, row: int, x: Six) -> None:
    for column in range(row + 1):
        tile[cell(row, column) * TILE + lane] = x[column]


@helper
def _advanced(x: Six, kept: float, amplitude: float, friction: float, stiffness: float, swing: float) -> Six:
    """The transition's Jacobian, applied to a vector of errors."""
    speed = (1 - friction) * x[SPEED] - stiffness * x[SWING] - swing * x[STIFFNESS]
    across = kept * x[ACROSS] + amplitude * (x[MEAN] + x[SWING] + 0.5 * speed)
    return kept * x[AMPLITUDE], across, x[MEAN], x[SWING] + speed, speed, x[STIFFNESS]


@helper
def predict(tile: Floats, limit: float) -> None:
    """Move every lane on by one step, keeping its frequency within `limit` radians per step of the band's centre."""
    for lane in range(TILE):
        kept, friction = 1 - tile[LEAK * TILE + lane], tile[FRICTION * TILE + lane]
        amplitude, swing = kept * tile[AMPLITUDE * TILE + lane], tile[SWING * TILE + lane]
        stiffness = max(tile[STIFFNESS * TILE + lane], 0.0)
        model = (kept, amplitude, friction, stiffness, swing)
        a, b = _advanced(_row(tile, lane, 0), *model), _advanced(_row(tile, lane, 1), *model)
        c, d = _advanced(_row(tile, lane, 2), *model), _advanced(_row(tile, lane, 3), *model)
        e, f = _advanced(_row(tile, lane, 4), *model), _advanced(_row(tile, lane, 5), *model)
        _store(tile, lane, 0, _advanced((a[0], b[0], c[0], d[0], e[0], f[0]), *model))
        _store(tile, lane, 1, _advanced((a[1], b[1], c[1], d[1], e[1], f[1]), *model))
        _store(tile, lane, 2, _advanced((a[2], b[2], c[2], d[2], e[2], f[2]), *model))
        _store(tile, lane, 3, _advanced((a[3], b[3], c[3], d[3], e[3], f[3]), *model))
        _store(tile, lane, 4, _advanced((a[4], b[4], c[4], d[4], e[4], f[4]), *model))
        _store(tile, lane, 5, _advanced((a[5], b[5], c[5], d[5], e[5], f[5]), *model))
        power = tile[POWER * TILE + lane]
        tile[cell(AMPLITUDE, AMPLITUDE) * TILE + lane] += tile[SWELL * TILE + lane] * power
        tile[cell(ACROSS, ACROSS) * TILE + lane] += tile[DIFFUSION * TILE + lane] * power
        tile[cell(MEAN, MEAN) * TILE + lane] += tile[WANDER * TILE + lane]
        tile[cell(SPEED, SPEED) * TILE + lane] += tile[DRIVE * TILE + lane]

        speed = (1 - friction) * tile[SPEED * TILE + lane] - stiffness * swing
        frequency = min(max(tile[MEAN * TILE + lane] + swing + speed, -limit), limit)
        sine, cosine = sincos(float32(frequency - 0.5 * speed))
        real, imaginary = tile[COSINE * TILE + lane], tile[SINE * TILE + lane]
        tile[COSINE * TILE + lane] = real * cosine - imaginary * sine
        tile[SINE * TILE + lane] = real * sine + imaginary * cosine
        tile[AMPLITUDE * TILE + lane], tile[STIFFNESS * TILE + lane] = amplitude, stiffness
        tile[SPEED * TILE + lane], tile[SWING * TILE + lane] = speed, swing + speed
        tile[MEAN * TILE + lane] = frequency - swing - speed


@helper
def look_up_response(tile: Floats, table: Floats, limit: float) -> None:
    """Give each lane the rows of `table` (frequencies from -limit to limit, 8) at its own frequency."""
    spacing = 2 * limit / (len(table) - 1)
    for lane in range(TILE):
        place = (tile[MEAN * TILE + lane] + tile[SWING * TILE + lane] + limit) / spacing
        nearest = np.uint32(min(max(place + 0.5, 0.0), len(table) - 1.0))
        for part in range(4):
            slope = table[nearest, 4 + part]
            tile[(RESPONSE + part) * TILE + lane] = table[nearest, part] + slope * (place - nearest) * spacing
            tile[(RESPONSE + 4 + part) * TILE + lane] = slope


@helper
def _seen_through(x: Six, along: float, across: float, by_frequency: float) -> float:
    return along * x[AMPLITUDE] + across * x[ACROSS] + by_frequency * (x[MEAN] + x[SWING])


@helper
def update(tile: Floats, observed: float, carrier: complex, learning: float, least_noise: float) -> None:
    """Update every lane with one real observation, whose response is first in RESPONSE, and bring the next forward."""
    for lane in range(TILE):
        amplitude, noise = tile[AMPLITUDE * TILE + lane], max(tile[NOISE * TILE + lane], least_noise)
        real, imaginary = tile[COSINE * TILE + lane], tile[SINE * TILE + lane]
        phasor = complex(real, imaginary) * carrier
        response = phasor * complex(tile[RESPONSE * TILE + lane], tile[(RESPONSE + 1) * TILE + lane])
        slope = phasor * complex(tile[(RESPONSE + 4) * TILE + lane], tile[(RESPONSE + 5) * TILE + lane])
        for row in (RESPONSE, RESPONSE + 1, RESPONSE + 4, RESPONSE + 5):
            tile[row * TILE + lane] = tile[(row + 2) * TILE + lane]
        view = (response.real, -response.imag, amplitude * slope.real)
        shared = (
            _seen_through(_row(tile, lane, 0), *view),
            _seen_through(_row(tile, lane, 1), *view),
            _seen_through(_row(tile, lane, 2), *view),
            _seen_through(_row(tile, lane, 3), *view),
            _seen_through(_row(tile, lane, 4), *view),
            _seen_through(_row(tile, lane, 5), *view),
        )
        inverse, error = 1 / (noise + max(_seen_through(shared, *view), 0.0)), observed - amplitude * response.real
        surprise = min(error * error * inverse, 1e4)
        density = 1 / (1 + surprise / TAIL)
        gain = inverse * min(4 * density, 1.0)  # an outlier moves the estimate less
        for _ in range(3):  # raises it to the power (TAIL + 1) / 2
            density *= density
        tile[WEIGHT * TILE + lane] *= density * np.sqrt(inverse)
        tile[NOISE * TILE + lane] = noise * (1 + learning * (min(surprise, 12.0) - 1))
        for row in range(SIZE):
            _downdate(tile, lane, row, gain * shared[row], shared)
        for row in range(MEAN, SIZE):
            tile[row * TILE + lane] += gain * error * shared[row]

        # The errors' frame turns with the estimate, which keeps the filter consistent in phase.
        along, across = amplitude + gain * error * shared[AMPLITUDE], gain * error * shared[ACROSS]
        length = np.sqrt(along * along + across * across) + 1e-150
        radial, tangential = (
            abs(tile[cell(AMPLITUDE, AMPLITUDE) * TILE + lane]),
            abs(tile[cell(ACROSS, ACROSS) * TILE + lane]),
        )
        amplitude = abs(along) + (length - abs(along)) * min(
            radial / (tangential + 1e-300), 1.0
        )  # a firm one only turns
        along, across = (along + 1e-150) / length, across / length
        unit = 1.5 - 0.5 * (real * real + imaginary * imaginary)
        tile[AMPLITUDE * TILE + lane] = amplitude
        tile[COSINE * TILE + lane] = unit * (real * along - imaginary * across)
        tile[SINE * TILE + lane] = unit * (real * across + imaginary * along)
        tile[POWER * TILE + lane] += learning * (
            amplitude * amplitude + radial + tangential - tile[POWER * TILE + lane]
        )


@helper
def _downdate(tile: Floats, lane: int, row: int, factor: float, shared: Six) -> None:
    for column in range(SIZE):
        if column <= row:
            tile[cell(row, column) * TILE + lane] -= factor * shared[column]
