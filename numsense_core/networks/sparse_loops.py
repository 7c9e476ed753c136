"""The inner loops of the sparse pass."""

import numpy as np

from numsense_core.compiled import compiled

#: Knuth's multiplier for hashing: 2**64 over the golden ratio.
_MIX = np.uint64(0x9E3779B97F4A7C15)


@compiled
def distinct_windows(grid: np.ndarray, kernel: int, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """For whole numbers of shape (images, side, side): each distinct window, shape (windows,
    kernel²), and the number of the window at each place, shape (images, places, places)."""
    side, taps = grid.shape[1], kernel * kernel
    places = (side - kernel) // stride + 1
    numbers = np.empty((len(grid), places, places), np.int32)
    windows = np.empty((numbers.size, taps), np.int32)
    # A hash table of the windows' numbers, at most half full. A clash moves on to the next slot.
    bits = int(np.log2(numbers.size)) + 2
    slots = np.full(2**bits, -1, np.int32)
    cells, offsets = grid.ravel(), np.arange(taps) // kernel * side + np.arange(taps) % kernel

    def differs(number: int, corner: int) -> bool:
        difference = 0
        for tap in range(taps):
            difference |= windows[number, tap] ^ cells[corner + offsets[tap]]
        return difference != 0

    count, number = 0, -1
    for image, row, column in np.ndindex(numbers.shape):
        corner = (image * side + row * stride) * side + column * stride
        if number < 0 or differs(number, corner):  # Most windows are the same as the last.
            mixed = np.uint64(0)
            for tap in range(taps):
                windows[count, tap] = cells[corner + offsets[tap]]
                mixed = (mixed + np.uint64(windows[count, tap] + 1)) * _MIX
            slot = np.int64(mixed >> np.uint64(64 - bits))
            while slots[slot] >= 0 and differs(slots[slot], corner):
                slot = (slot + 1) % len(slots)
            if slots[slot] < 0:
                slots[slot], count = count, count + 1
            number = slots[slot]
        numbers[image, row, column] = number
    return windows[:count], numbers


@compiled
def non_zeros(table: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Compressed sparse rows: where each row starts and the last ends, then columns and values."""
    starts = np.zeros(len(table) + 1, np.int32)
    columns, values = np.empty(table.size, np.int32), np.empty(table.size, np.float32)
    count = np.uint64(0)
    for row in range(len(table)):
        for column, value in enumerate(table[row]):
            columns[count], values[count] = column, value
            count += np.uint64(value != 0)  # A branch would be guessed wrongly half the time.
        starts[row + 1] = count
    return starts, columns[:count], values[:count]
