"""The default study's counts against float64 statistics on a plain batched forward pass."""

import numpy as np

from benchmarks.plain_torch import activations
from numsense_core import run_study
from tests.reference import count_range

results = run_study()
labels = results.study.draw().labels
confounds = [labels["size"], labels["spacing"]]
print("layer  selective  float64, with R² moved 1e-5 either way")
for row, responses in zip(results.table.itertuples(), activations(results.study), strict=True):
    tiles = (tile.numpy() for tile in responses.split(4096, 1))
    varying = (tile[:, np.ptp(tile, axis=0) > 0] for tile in tiles)
    ranges = [count_range(tile, labels["numerosity"], confounds, 0.1, 0.05) for tile in varying]
    low, high = np.sum(ranges, axis=0)
    verdict = "" if low <= row.selective <= high else "MISSED"
    print(f"{row.layer:7}{row.selective:9}  {low} to {high} {verdict}", flush=True)
