"""Kalman filter and smoother for one slowly varying curve, such as a phase or an amplitude.

    value <- (1 - leak) value + slope + swing + diffusion        slope <- slope + wander
    speed <- (1 - friction) speed - stiffness swing + force      swing <- swing + speed
    force <- memory force + drive

The swing is a mass on a spring. Without friction it is periodic modulation, with friction a random wander, and with a
soft spring a polynomial sweep. The filter scores many settings at once, one in each lane of a vector.
"""

import numpy as np

from phasetrack.arrays import Floats
from phasetrack.compiled import helper

LANES = 32
SIZE = 5
# Rows of a table of settings. The last five are the variances of the state at the start.
LEAK, STIFFNESS, FRICTION, MEMORY, DIFFUSION, WANDER, DRIVE, START = range(8)
SETTINGS = START + SIZE
# Rows of a series: what was observed, its precision, a factor on diffusion and wander, and the variance of any jump in
# value or in slope just after the step.
OBSERVED, PRECISION, LOOSENESS, VALUE_JUMP, SLOPE_JUMP = range(5)

Five = tuple[float, float, float, float, float]


@helper
def _advanced(x: Five, leak: float, stiffness: float, friction: float, memory: float) -> Five:
    speed = (1 - friction) * x[3] - stiffness * x[2] + x[4]
    return (1 - leak) * x[0] + x[1] + x[2], x[1], x[2] + speed, speed, memory * x[4]


@helper
def _pulled_back(x: Five, leak: float, stiffness: float, friction: float, memory: float) -> Five:
    """The transpose of `_advanced`."""
    pull = x[2] + x[3]
    return (1 - leak) * x[0], x[0] + x[1], x[0] + x[2] - stiffness * pull, (1 - friction) * pull, pull + memory * x[4]


@helper
def _cell(row: int, column: int) -> int:
    """Where an entry of the symmetric covariance starts in the lanes' flat state. Row `SIZE` is the mean."""
    far, near = max(row, column), min(row, column)
    return (SETTINGS + 2 + far * (far + 1) // 2 + near) * LANES


@helper
def _row(lanes: Floats, lane: int, row: int) -> Five:
    return (
        lanes[_cell(row, 0) + lane],
        lanes[_cell(row, 1) + lane],
        lanes[_cell(row, 2) + lane],
        lanes[_cell(row, 3) + lane],
        lanes[_cell(row, 4) + lane],
    )


@helper
def _less(x: Five, factor: float, y: Five) -> Five:
    return x[0] - factor * y[0], x[1] - factor * y[1], x[2] - factor * y[2], x[3] - factor * y[3], x[4] - factor * y[4]


@helper
def _store(lanes: Floats, lane: int, row: int, x: Five) -> None:
    for column in range(min(row + 1, SIZE)):
        lanes[_cell(row, column) + lane] = x[column]


@helper
def _filter_step(lanes: Floats, rows: Floats, step: int) -> None:
    """Update and predict in every lane. Fixed offsets in one array let LLVM prove that lanes are independent."""
    observed, precision, looseness = rows[OBSERVED, step], rows[PRECISION, step], rows[LOOSENESS, step]
    value_jump, slope_jump = rows[VALUE_JUMP, step], rows[SLOPE_JUMP, step]
    for lane in range(LANES):
        model = (lanes[lane], lanes[LANES + lane], lanes[2 * LANES + lane], lanes[3 * LANES + lane])
        top, mean = _row(lanes, lane, 0), _row(lanes, lane, SIZE)
        inflation = 1 + precision * top[0]
        gain, error = precision / inflation, observed - mean[0]
        lanes[SETTINGS * LANES + lane] *= inflation
        lanes[(SETTINGS + 1) * LANES + lane] += gain * error * error
        a = _advanced(_less(top, gain * top[0], top), *model)
        b = _advanced(_less(_row(lanes, lane, 1), gain * top[1], top), *model)
        c = _advanced(_less(_row(lanes, lane, 2), gain * top[2], top), *model)
        d = _advanced(_less(_row(lanes, lane, 3), gain * top[3], top), *model)
        e = _advanced(_less(_row(lanes, lane, 4), gain * top[4], top), *model)
        _store(lanes, lane, 0, _advanced((a[0], b[0], c[0], d[0], e[0]), *model))
        _store(lanes, lane, 1, _advanced((a[1], b[1], c[1], d[1], e[1]), *model))
        _store(lanes, lane, 2, _advanced((a[2], b[2], c[2], d[2], e[2]), *model))
        _store(lanes, lane, 3, _advanced((a[3], b[3], c[3], d[3], e[3]), *model))
        _store(lanes, lane, 4, _advanced((a[4], b[4], c[4], d[4], e[4]), *model))
        _store(lanes, lane, SIZE, _advanced(_less(mean, -gain * error, top), *model))
        lanes[_cell(0, 0) + lane] += looseness * lanes[DIFFUSION * LANES + lane] + value_jump
        lanes[_cell(1, 1) + lane] += looseness * lanes[WANDER * LANES + lane] + slope_jump
        lanes[_cell(4, 4) + lane] += lanes[DRIVE * LANES + lane]


@helper
def filter_lanes(series: Floats, settings: Floats, totals: Floats, history: Floats) -> None:
    """Filter each of `series` (count, 5, steps) under each of `settings` (SETTINGS, LANES).

    Adds to `totals` (2, LANES) the log determinant and the sum of squares of the standardised innovations. `history`
    (count, steps, SIZE + 1, SIZE), unless empty, receives lane 0's predicted covariance, with the mean as a last row.
    """
    lanes = np.empty(_cell(SIZE, SIZE))
    for part in range(len(series)):
        for cell in range(len(lanes)):
            lanes[cell] = settings[cell // LANES, cell % LANES] if cell < SETTINGS * LANES else 0.0
        for lane in range(LANES):
            lanes[SETTINGS * LANES + lane] = 1.0
            for row in range(SIZE):
                lanes[_cell(row, row) + lane] = settings[START + row, lane]
        steps, rows = series.shape[2], series[part]
        for step in range(steps):
            for row in range(SIZE + 1 if len(history) else 0):
                for column in range(SIZE):
                    history[part, step, row, column] = lanes[_cell(row, column)]
            _filter_step(lanes, rows, step)
            if step % 16 == 15 or step == steps - 1:  # logarithms are dear, so take them of running products
                for lane in range(LANES):
                    totals[0, lane] += np.log(max(lanes[SETTINGS * LANES + lane], 1.0))
                    lanes[SETTINGS * LANES + lane] = 1.0
        for lane in range(LANES):
            totals[1, lane] += lanes[(SETTINGS + 1) * LANES + lane]


@helper
def _five(row: Floats) -> Five:
    return row[0], row[1], row[2], row[3], row[4]


@helper
def _inner(x: Five, y: Five) -> float:
    return x[0] * y[0] + x[1] * y[1] + x[2] * y[2] + x[3] * y[3] + x[4] * y[4]


@helper
def _times(matrix: Floats, x: Five) -> Five:
    a, b, c, d, e = _five(matrix[0]), _five(matrix[1]), _five(matrix[2]), _five(matrix[3]), _five(matrix[4])
    return _inner(a, x), _inner(b, x), _inner(c, x), _inner(d, x), _inner(e, x)


@helper
def smooth_back(series: Floats, setting: Floats, history: Floats, out: Floats) -> None:
    """De Jong's backward pass over one series and its `history`.

    Rows of `out` (8, steps): the value and its variance; the slope to the next step and its variance; then, for a jump
    in value and one in slope just after each step, the score and the information.
    """
    model = (setting[LEAK], setting[STIFFNESS], setting[FRICTION], setting[MEMORY])
    score, information = (0.0, 0.0, 0.0, 0.0, 0.0), np.zeros((SIZE, SIZE))
    for step in range(series.shape[1] - 1, -1, -1):
        out[4, step], out[5, step] = score[0], information[0, 0]
        out[6, step], out[7, step] = score[1], information[1, 1]
        score = _pulled_back(score, *model)
        for _ in range(2):  # N <- F' N F, a side at a time
            for row in range(SIZE):
                pulled = _pulled_back(_five(information[row]), *model)
                for column in range(SIZE):
                    information[row, column] = pulled[column]
            for row in range(SIZE):
                for column in range(row):
                    information[row, column], information[column, row] = (
                        information[column, row],
                        information[row, column],
                    )

        predicted, precision = history[step], series[PRECISION, step]
        top, mean = _five(predicted[0]), _five(predicted[SIZE])
        gain = precision / (1 + precision * top[0])
        carried = _times(information, top)
        for row in range(SIZE):
            information[0, row] -= gain * carried[row]
            information[row, 0] -= gain * carried[row]
        information[0, 0] += gain + gain * gain * _inner(top, carried)
        score = _less(score, gain * (mean[0] + _inner(top, score) - series[OBSERVED, step]), (1.0, 0.0, 0.0, 0.0, 0.0))

        along = _less(_five(predicted[1]), -1.0, _five(predicted[2]))
        out[0, step] = mean[0] + _inner(top, score)
        out[1, step] = top[0] - _inner(top, _times(information, top))
        out[2, step] = mean[1] + mean[2] + _inner(along, score)
        out[3, step] = along[1] + along[2] - _inner(along, _times(information, along))
