"""Figures published by Wu, Zhang & Du for AlexNet. Only cells whose place is certain are here."""

import numpy as np
import pandas as pd

from numsense_core.counting.image_sets import Task

SOURCE = "Wu, Zhang & Du"

#: The number of each test's table.
TABLES: dict[tuple[Task, str], int] = {
    ("count", "varied-sizes"): 1,
    ("count", "triangles"): 2,
    ("count", "squares"): 3,
    ("count", "pentagons"): 4,
    ("count", "swapped-colours"): 5,
    ("count", "hollow"): 6,
    ("edges", "baseline"): 7,
    ("edges", "scaled-up"): 8,
    ("edges", "scaled-down"): 9,
    ("compare", "baseline"): 10,
    ("compare", "triangles"): 11,
    ("compare", "hollow"): 12,
}

#: In thousandths, with a dot where a cell is not certain. A blank counts as 0 only in a row of
#: probabilities that sums to 1 without it.
_CELLS = {
    1: """
           .    .    .    .    .    .
           3  997    0    0    0    0
           0   10  990    0    0    0
           0    0   41  959    0    0
           0    0    0  328  672    0
           0    0    0    1  450  549""",
    2: """
         327  673    0    0    0    0
          31  441  528    0    0    0
           1   27  361  611    0    0
           0    1   22  287  625   38
           0    0    0   44  364  592
           0    0    0    3   67  930""",
    3: """
         876  124    0    0    0    0
          19  811  170    0    0    0
           0    9  641  350    0    0
           0    0    5  686  309    0
           0    0    0   20  549  431
           0    0    0    0   22  978""",
    4: """
         964   36    0    0    0    0
          17  982    1    0    0    0
           0   11  971   18    0    0
           0    0    4  976   20    0
           0    0    0   11  845  144
           0    0    0    0    3  997""",
    5: """
         160  800   40    0    0    0
          10  340  650    0    0    0
           0   40  680  280    0    0
           0   10  160  670  160    0
           0    0   60  500  420   20
           0    0    0  180  570  250""",
    6: """
           4  647  349    0    0    0
           0    2  420  578    0    0
           0    0   10  458  523    9
           0    0    0   96  576  328
           0    0    0    2  194  804
           0    0    0    0   11  989""",
    8: """
         991    9    0    0    0    0
          16  984    0    0    0    0
           0  504  496    0    0    0
           0    0  793  207    0    0
           0    0    2  966   32    0
           0    0    0  114  860   26""",
    10: """
           .    .    .    .    .    .    .    .
           .    .  980    .    .    .    .    .
           .    .    .  980    .    .    .    .
           .    .  990    .  980    .    .    .
           .    .    .  990    .  960    .    .
           .    .    .    .  970    .  940  980
           .    .    .    .    .  940    .  890
           .    .    .    .    .    .  860    .""",
    11: """
           . 1000    .    .    .    .    .    .
           .    .  950  995    .    .    .    .
           .    .    .  890  990    .    .    .
           .    .  980    .  870  990    .    .
           .    .    .  960    .  860  960  990
           .    .    .  980  890    .  700  910
           .    .    .    .  970  760    .  670
           .    .    .    .  990  930  660    .""",
    12: """
           .  990    .    .    .    .    .    .
           .    .  860    .  990    .    .    .
           .  910    .  850  900  980  990    .
           .  990  870    .  700  940  990  990
           .  990  940  810    .  770  950  960
           .    .  990  970  820    .  810  810
           .    .    .  990  960  820    .  530
           .    .    .    .  990  830  570    .""",
}


def published_cells(task: Task, test: str) -> pd.DataFrame:
    """With the columns of our own ``confusion`` table, and only the cells that are certain."""
    names = (
        ["left", "right", "accuracy"] if task == "compare" else ["n", "perceived", "probability"]
    )
    rows = _CELLS.get(TABLES.get((task, test), 0), "").strip().splitlines()
    cells = [
        (row, column, int(cell) / 1000)
        for row, line in enumerate(rows, 1)
        for column, cell in enumerate(line.split(), 1)
        if cell != "."
    ]
    return pd.DataFrame(cells, columns=names)


def published_accuracy(task: Task, test: str) -> float:
    """Over all counts or, in a comparison, over the pairs 3:4 to 8:7; NaN if any is unknown."""
    if (task, test) == ("count", "baseline"):
        return 1.0
    row, column, value = published_cells(task, test).to_numpy(float).T
    is_adjacent = (np.abs(row - column) == 1) & (np.minimum(row, column) >= 3)
    chosen, wanted = (is_adjacent, 10) if task == "compare" else (row == column, 6)
    return float(value[chosen].mean()) if chosen.sum() == wanted else np.nan
