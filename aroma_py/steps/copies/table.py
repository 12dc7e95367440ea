"""The table of copy numbers, which is the same for tumours and for constitutional samples."""

import numpy as np
import pandas as pd

from aroma_py.numerics.segments.outliers import WILD, winsorize
from aroma_py.steps.copies.profile import Profile

HIGHEST_QUALITY = 99


def copy_table(profile: Profile, rows: pd.DataFrame) -> pd.DataFrame:
    """From a model's rows of first, stop, copies, minor, major, fraction, quality and roh.

    The rows' `attrs` become the sample's facts.
    """
    chip, first, stop = profile.chip, rows["first"].to_numpy(int), rows["stop"].to_numpy(int)
    copies, fraction = rows["copies"].to_numpy(np.int64), rows["fraction"].to_numpy(float)
    minor, major = rows["minor"].to_numpy(float), rows["major"].to_numpy(float)
    middle = (first + stop) // 2
    normal, baseline = profile.normal_copies[middle], profile.baseline[middle].astype(float)
    ratios = winsorize(profile.ratios, profile.weights, profile.arms, run=profile.min_loci, reach=WILD)
    mean = np.add.reduceat(ratios * profile.weights, first) / np.add.reduceat(profile.weights, first)
    table = pd.DataFrame(
        {
            "chromosome": np.array(chip.chromosomes)[profile.chromosome[first]],
            "start": profile.position[first].astype(np.int64),
            "end": profile.position[stop - 1].astype(np.int64),
            "n_loci": stop - first,
            "mean": mean + baseline,
            "copies": copies,
            "minor": minor,
            "major": major,
            "fraction": fraction,
            "call": np.select([copies > normal, copies < normal], ["gain", "loss"], "neutral"),
            "quality": np.clip(rows["quality"].to_numpy(float), 0, HIGHEST_QUALITY) + 0.0,  # never -0
            "normal_copies": normal.astype(np.int64),
            "baseline": baseline,
        }
    )
    if profile.baf is not None:
        roh = rows["roh"].to_numpy(bool)
        in_sample = fraction * copies + (1 - fraction) * normal
        table["imbalance"] = fraction * (major - minor) / np.where(in_sample > 0, in_sample, np.nan)
        table["loh"] = (minor == 0) & (major > 0) & (normal == 2) & ~roh
        table["copy_neutral_loh"] = table["loh"] & (copies == normal)
        table["roh"] = roh & (copies == normal)
    table.attrs = dict(rows.attrs)
    return table
