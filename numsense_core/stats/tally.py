"""The null of a balanced set on a CPU: how many units pass each threshold, under each shuffle.

For centred responses of unit length, R² = Σ S² / n, over levels with n stimuli and the sum S. The
last level's S is minus the total of the others.

A unit leaves its baseline b for only a few stimuli, and its neighbours for the same few. So
S = n·b + the sum of those few departures that the shuffle puts in the level. A run of a few stimuli
can join a level in only so many patterns, so a table holds each pattern's sum, and S takes one
look-up for each run. A run of 128 patterns holds any seven stimuli, or more if they are
rivals: stimuli of one cell, which no shuffle puts in the same level. For the paper's design that is
1 to 9 additions, where a matrix product makes 125 multiplications.
"""

import numpy as np

from numsense_core.compiled import compiled
from numsense_core.stats.lanes import LANES, above, add, add_square, bit_count, every, load

PATTERNS = 128
#: Neighbouring units that share their look-ups.
GROUP = 4 * LANES


@compiled
def tally(
    z: np.ndarray,
    baseline: np.ndarray,
    ceiling: np.ndarray,
    member: np.ndarray,
    rivals: np.ndarray,
    sizes: np.ndarray,
    floors: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add to ``counts[ceiling, floor, draw]`` the units whose R² is above that floor.

    ``z`` has the shape (stimuli, units), and ``ceiling`` says under which each unit is counted, if
    under any. ``member``, shape (stimuli, draws × all levels but the last), says whether the draw
    puts the stimulus in the level. Stimuli with the same number in ``rivals`` never share a level,
    and ``sizes`` has each level's number of stimuli.
    """
    reach = _best_possible(z, baseline, sizes.min())
    candidates = np.flatnonzero((ceiling < len(counts)) & (reach > floors[0] - 1e-4))
    runs, by_rivals = len(z) // 7 + 1, np.argsort(rivals)
    table, patterns = _aligned(runs * PATTERNS), np.empty((runs, member.shape[1]), np.uint8)
    offsets, passing = _aligned(len(sizes)), np.empty(counts.shape[1:], np.uint64)
    for start in range(0, len(candidates), GROUP):
        group = candidates[start : start + GROUP]
        plan = _plan_runs(
            _departing(z, baseline, slice(group[0], group[-1] + 1), by_rivals), rivals
        )
        used = _find_patterns(member, plan, patterns)
        for first in range(0, len(group), LANES):
            units = group[first : first + LANES]
            _fill(table, offsets, z, baseline, sizes, plan, units)
            reached = floors[: np.searchsorted(floors, reach[units].max() + 1e-4)]
            _compare(table, offsets, used, sizes, reached, passing)
            _count(passing[: len(reached)], ceiling[units], counts)


@compiled
def _best_possible(z: np.ndarray, baseline: np.ndarray, smallest: float) -> np.ndarray:
    """No shuffle beats putting all of a unit's rises in one level and its falls in another."""
    net, gross = -len(z) * baseline, np.zeros_like(baseline)
    for row in z:
        for unit in range(len(row)):
            gross[unit] += abs(row[unit] - baseline[unit])
    return (gross**2 + net**2) / 2 / smallest - net**2 / len(z)


@compiled
def _aligned(rows: int) -> np.ndarray:
    """Rows of lanes that start on a line of the processor's cache."""
    room = np.empty((rows + 1) * LANES, np.float32)
    return room[np.int64(-room.ctypes.data % 64) // 4 :][: rows * LANES].reshape(rows, LANES)


@compiled
def _departing(
    z: np.ndarray, baseline: np.ndarray, units: slice, stimuli: np.ndarray
) -> np.ndarray:
    """Those of the stimuli for which any of the units leaves its baseline."""
    departs, usual = np.zeros(len(stimuli), np.bool_), baseline[units]
    for place, stimulus in enumerate(stimuli):
        row, departures = z[stimulus, units], np.int32(0)
        for unit in range(len(row)):
            departures = np.int32(departures + (row[unit] != usual[unit]))
        departs[place] = departures > 0
    return stimuli[departs]


@compiled
def _plan_runs(stimuli: np.ndarray, rivals: np.ndarray) -> np.ndarray:
    """A row for each stimulus: itself, its run, what it adds to a pattern's number, and how many
    of the run's patterns it can join. Rivals share one digit of that number."""
    plan = np.empty((len(stimuli), 4), np.int64)
    run, patterns, joins = 0, 1, 1
    for place, stimulus in enumerate(stimuli):
        if not place or rivals[stimulus] != rivals[stimuli[place - 1]]:
            joins = patterns
        if patterns + joins > PATTERNS:
            run, patterns, joins = run + 1, 1, 1
        plan[place] = stimulus, run, patterns, joins
        patterns += joins
    return plan


@compiled
def _find_patterns(member: np.ndarray, plan: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    """For each run, the number of the pattern in which it joins each draw's each level."""
    used = patterns[: plan[-1, 1] + 1]
    used[:] = 0
    for stimulus, run, adds, _ in plan:
        pattern, is_in = used[run], member[stimulus]
        for each in range(len(pattern)):
            pattern[each] += np.uint8(adds) if is_in[each] else np.uint8(0)
    return used


@compiled
def _fill(
    table: np.ndarray,
    offsets: np.ndarray,
    z: np.ndarray,
    baseline: np.ndarray,
    sizes: np.ndarray,
    plan: np.ndarray,
    units: np.ndarray,
) -> None:
    """The table gets each pattern's sum of departures, and ``offsets`` each level's n·b."""
    offsets[:], departure = 0, np.zeros(LANES, np.float32)
    for lane, unit in enumerate(units):
        for level, size in enumerate(sizes):
            offsets[level, lane] = size * baseline[unit]
    for stimulus, run, adds, joins in plan:
        for lane, unit in enumerate(units):
            departure[lane] = z[stimulus, unit] - baseline[unit]
        sums = table[run * PATTERNS :]
        sums[0] = 0
        for pattern in range(joins):
            for lane in range(LANES):
                sums[adds + pattern, lane] = sums[pattern, lane] + departure[lane]


@compiled
def _compare(
    table: np.ndarray,
    offsets: np.ndarray,
    patterns: np.ndarray,
    sizes: np.ndarray,
    floors: np.ndarray,
    passing: np.ndarray,
) -> None:
    """``passing[floor, draw]`` gets a bit for each unit whose R² is above the floor."""
    weights, levels = np.float32(1) / sizes, len(sizes) - 1
    for draw in range(passing.shape[1]):
        total = r_squared = every(0)
        for level in range(levels):
            level_sum, column = load(offsets, level), np.uint64(draw * levels + level)
            for run in range(len(patterns)):
                level_sum = add(level_sum, load(table, run * PATTERNS + patterns[run, column]))
            total = add(total, level_sum)
            r_squared = add_square(r_squared, every(weights[level]), level_sum)
        r_squared = add_square(r_squared, every(weights[levels]), total)
        for floor in range(len(floors)):
            passing[floor, draw] = above(r_squared, every(floors[floor]))


@compiled
def _count(passing: np.ndarray, ceiling: np.ndarray, counts: np.ndarray) -> None:
    lanes = np.zeros(len(counts), np.uint64)
    for lane, under in enumerate(ceiling):
        lanes[under] |= np.uint64(1) << np.uint64(lane)
    for under in np.flatnonzero(lanes):
        mask = lanes[under]
        for floor in range(len(passing)):
            words, row = passing[floor], counts[under, floor]
            for draw in range(len(row)):
                row[draw] += bit_count(words[draw] & mask)
