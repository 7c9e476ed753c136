"""Tables of permutation tests, worded for reading."""

import pandas as pd

from numsense_core.text import p_value, percent


def readable(table: pd.DataFrame) -> pd.DataFrame:
    """From a study's table. A layer whose null is not ready has blanks."""
    return pd.DataFrame(
        {
            "Layer": table["layer"],
            "Units": table["units"].map("{:,}".format),
            "Never vary": table["constant"].map("{:,}".format),
            "Selective": table["selective"].map("{:,}".format),
            "Proportion": table["proportion"].map(percent),
            "Null median": table["null_median"].map(percent, na_action="ignore"),
            **p_columns(table),
            "p across layers": table["p_adjusted"].map(p_value, na_action="ignore"),
        },
        dtype=object,
    ).fillna("")


def p_columns(table: pd.DataFrame) -> dict[str, pd.Series]:
    ends = zip(table["p_low"], table["p_high"], strict=True)
    intervals = ["" if pd.isna(low) else f"{p_value(low)} to {p_value(high)}" for low, high in ends]
    return {
        "p": table["p"].map(p_value, na_action="ignore"),
        "99% interval of p": pd.Series(intervals, table.index, object),
    }
