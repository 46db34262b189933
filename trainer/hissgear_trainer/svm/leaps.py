"""Moves all of one problem's free coefficients at once, where SMO has become slow.

When classes overlap and the cost is high, the objective is a long narrow valley that pairs of
coefficients cross tens of thousands of times. A leap runs along it. It is only a short cut: SMO
still decides which coefficients leave their bounds, and when the problem is solved.
"""

from collections.abc import Iterable

import numpy as np

from hissgear.arrays import Floats, Indices

_MOST_FOR_NEWTON = 160
_MOST_FOR_LEAP = 4000
_GRADIENT_STEPS = 30
_HALVINGS = 6


def leap_price_us(free_counts: Indices) -> Floats:
    """Roughly what a leap costs. A formula and not a clock, so that results repeat."""
    count = free_counts.astype(np.float64)
    by_newton = 150 + 2 * count + 0.01 * count**2 + 4e-5 * count**3
    by_gradients = 240 + 0.6 * count + 0.002 * count**2
    price = np.where(count <= _MOST_FOR_NEWTON, by_newton, by_gradients)
    return np.where((count > 2) & (count <= _MOST_FOR_LEAP), price, np.inf)


def leap(table: Floats, residuals: Floats, rooms: Floats, *, rounding: float) -> Floats:
    """Changes that sum to zero, stay within `rooms` (2, free) and never raise the objective."""
    slopes = residuals - residuals.mean()
    lowest, highest = -rooms[1], rooms[0]
    # Above the table's rounding, which may have bent a flat direction the wrong way.
    damping = 8 * len(table) ** 0.5 * max(rounding, 1e-11 * float(table.max()))
    if len(table) <= _MOST_FOR_NEWTON:
        return _best([_newton(table, slopes, lowest, highest, damping)], table, slopes)
    aim = _conjugate_gradients(table, slopes, lowest, highest, damping)
    shortened = (_nearest_allowed(aim / 2**n, lowest, highest) for n in range(_HALVINGS))
    changes = _best(shortened, table, slopes)
    if np.abs(changes).max() < 0.75 * np.abs(aim).max():
        # The bounds were in the way. Newton's method can pin those that wanted to go furthest.
        some = np.argpartition(-np.abs(aim), _MOST_FOR_NEWTON)[:_MOST_FOR_NEWTON]
        changes[some] += leap(
            table[np.ix_(some, some)],
            slopes[some] + table[some] @ changes.astype(table.dtype),
            rooms[:, some] + [-changes[some], changes[some]],
            rounding=rounding,
        )
    return changes.clip(lowest, highest)


def _best(candidates: Iterable[Floats], table: Floats, slopes: Floats) -> Floats:
    """The candidate at which the gain stops growing; no change at all if none gains."""
    best: Floats = np.zeros(len(table))
    best_gain = 0.0
    for changes in candidates:
        gain = float(changes @ (slopes + table @ changes.astype(table.dtype) / 2))
        if gain > best_gain:
            best, best_gain = changes, gain
        elif best_gain:
            break
    return best


def _newton(
    table: Floats, slopes: Floats, lowest: Floats, highest: Floats, damping: float
) -> Floats:
    """Follow Newton's direction until a coefficient meets its bound, pin that one, and go on."""
    size = len(slopes)
    system = np.ones((size + 1, size + 1))  # The border keeps the sum at zero.
    system[:size, :size] = damping * np.eye(size) - table
    system[size, size] = 0
    inverse = np.linalg.inv(system)[:size, :size]
    direction = inverse @ slopes
    taken = np.empty((size, size))  # Each pinning takes a rank-one part from the inverse.
    changes, is_loose = np.zeros(size), np.ones(size)
    for count in range(size - 1):
        direction -= direction @ is_loose / (size - count)
        direction *= is_loose
        limits = np.where(direction > 0, highest, lowest)
        overshoots = np.abs(direction) / (np.abs(limits - changes) + 1e-200)
        first = overshoots.argmax()
        if overshoots[first] <= 1:
            changes += direction
            break
        share = 1 / overshoots[first]
        changes += share * direction
        changes[first], is_loose[first] = limits[first], 0
        column = inverse[first] - taken[:count, first] @ taken[:count]
        if column[first] <= 0:
            break
        taken[count] = column / column[first] ** 0.5
        direction = (direction - column * (direction[first] / column[first])) * (1 - share)
    return changes.clip(lowest, highest)


def _conjugate_gradients(
    table: Floats, slopes: Floats, lowest: Floats, highest: Floats, damping: float
) -> Floats:
    """Near Newton's point without an inverse. It heeds the bounds only to give up early."""
    remaining = slopes.astype(table.dtype)
    aim, direction = np.zeros(len(slopes)), remaining.copy()
    first_norm = norm = remaining @ remaining
    for step in range(1, _GRADIENT_STEPS + 1):
        bend = damping * direction - table @ direction
        bend -= bend.sum() / len(bend)
        curvature = direction @ bend
        if curvature <= 0:
            break
        aim += norm / curvature * direction
        remaining -= norm / curvature * bend
        last_norm, norm = norm, remaining @ remaining
        is_far_out = step % 4 == 0 and np.mean((aim < lowest) | (aim > highest)) > 0.1
        if is_far_out or norm < 1e-3 * first_norm:
            break
        direction = remaining + norm / last_norm * direction
    return aim


def _nearest_allowed(aim: Floats, lowest: Floats, highest: Floats) -> Floats:
    """clip(aim + shift), with the shift that makes it sum to zero."""
    corners = np.concatenate([lowest - aim, highest - aim])
    order = corners.argsort()
    corners = corners[order]
    unclipped_counts = np.where(order < len(aim), 1, -1).cumsum()
    sums = np.cumsum(np.concatenate([[lowest.sum()], unclipped_counts[:-1] * np.diff(corners)]))
    allowed: Floats = np.clip(aim + np.interp(0, sums, corners), lowest, highest)
    return allowed
