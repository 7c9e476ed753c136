"""The inner loops of writing and reading a recording."""

import numpy as np

from numsense_core.compiled import compiled


@compiled
def find_changes(
    table: np.ndarray,
    index: np.ndarray,
    usual_table: np.ndarray,
    usual_index: np.ndarray,
    units: np.ndarray,
    changes: np.ndarray,
) -> int:
    """List an image's responses that differ from the baseline's, and return how many there are.

    Each comes as a table of response vectors, and an index with each position's row.
    """
    channels, count = table.shape[1], np.uint64(0)
    # For each row: the baseline's row that it has been found to equal.
    equals = np.full(len(table), -1, np.int32)
    for position in range(len(index)):
        row, usual = index[position], usual_index[position]
        if equals[row] == usual:
            continue
        before = count
        for channel in range(channels):
            unit, value = position * channels + channel, table[row, channel]
            units[count], changes[count]["place"], changes[count]["value"] = unit, unit, value
            count += np.uint64(value != usual_table[usual, channel])
        if count == before:
            equals[row] = usual
    return int(count)


@compiled
def mark(marks: np.ndarray, units: np.ndarray) -> None:
    for unit in units:
        marks[unit] = True


@compiled
def scatter(
    responses: np.ndarray, column: np.ndarray, changes: np.ndarray, spans: np.ndarray
) -> None:
    """Write the changes from ``spans[row, 0]`` up to ``spans[row, 1]`` into each row."""
    for row, (start, stop) in zip(responses, spans):  # noqa: B905
        for change in changes[start:stop]:
            row[column[change.place]] = change.value
