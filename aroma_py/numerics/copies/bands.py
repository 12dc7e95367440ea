"""The bands in which an array's B-allele fractions lie.

Each array's own bands are measured, so fractions need no calibration: homozygotes may fall short of 0
and 1, and heterozygotes lie off one half. Fractions are binned, and every likelihood is a look-up.
"""

import functools

import attrs
import numpy as np
from scipy.special import expit

from aroma_py.numerics.averages import column_medians
from aroma_py.numerics.jit import Values
from aroma_py.numerics.noise import ENOUGH
from aroma_py.numerics.quantiles import median, quantile
from aroma_py.numerics.sampling import thinned

BINS = 50
IMBALANCES = np.linspace(0, 1, 101)  # how far heterozygotes have moved towards the homozygotes
ONE_COPY_WIDTH = 1.7  # one copy gives less signal, and so wider bands
_FEWEST = 30  # SNPs in each band
_QUANTILE_75, _QUANTILE_85 = 1.099, 1.735  # of the logistic distribution
_NARROWEST = 0.005
_POOR, _POOR_SCALE = 0.15, 0.02  # the share of SNPs that scatter more, and by how much
_STRAY = 0.005  # the share of fractions that may lie anywhere

# The bands' widths vary along a healthy genome: the heterozygotes' logarithm as Student's t.
_HOMOZYGOUS_WIDTHS = (1.0, ONE_COPY_WIDTH, ONE_COPY_WIDTH**2)
_LOG_WIDTHS, _WIDTH_SCALE, _WIDTH_DF = np.arange(-2, 7) * 0.07, 0.05, 8
_WIDTH_PRIOR = -(_WIDTH_DF + 1) / 2 * np.log1p((_LOG_WIDTHS / _WIDTH_SCALE) ** 2 / _WIDTH_DF)
_MOST_SNPS = 2000  # a band's shape is known only so well, and no run counts as more SNPs than this
_NEARLY_HOMOZYGOUS = 0.8  # from this imbalance on, a band cannot be told from the homozygotes' tail


@attrs.frozen(eq=False, slots=False)
class Bands:
    """The centres and scales of the AA, AB and BB bands, and the share of SNPs that are heterozygous."""

    centres: Values
    scales: Values
    heterozygosity: float

    @classmethod
    def of(cls, baf: Values) -> "Bands | None":
        """From the fractions of diploid SNPs in the genome's order, or None if they show no three bands."""
        sample, centres = thinned(baf, ENOUGH), np.array([0.0, 0.5, 1.0])
        for _ in range(4):
            genotypes = nearest_band(sample, centres)
            aa, ab, bb = bands = [sample.compress(genotypes == genotype) for genotype in range(3)]
            if min(map(len, bands)) < _FEWEST:
                return None
            centres = np.array([median(band) for band in bands], float)
        # The heterozygotes' spread in a typical stretch, which a few imbalanced chromosomes do not change.
        stretches = np.abs(ab - centres[1])[: len(ab) // _FEWEST * _FEWEST].reshape(-1, _FEWEST)
        scales = [  # homozygotes are often clipped at 0 and 1, so only their inner side is measured
            (quantile(aa, 0.85) - centres[0]) / _QUANTILE_85,
            median(column_medians(stretches.T)) / _QUANTILE_75,
            (centres[2] - quantile(bb, 0.15)) / _QUANTILE_85,
        ]
        return cls(centres, np.maximum(scales, _NARROWEST), len(ab) / len(sample))

    def density(self, b_share: Values, wider: float = 1.0) -> Values:
        """... x bins: where the fractions fall of SNPs that have this share of B alleles."""
        share = b_share[..., None]
        distance = (np.arange(1, BINS) / BINS - np.interp(share, (0, 0.5, 1), self.centres)) / wider
        scale = np.interp(share, (0, 0.25, 0.75, 1), self.scales[[0, 1, 1, 2]])
        good, poor = expit(distance / scale), expit(distance / np.hypot(scale, _POOR_SCALE))
        return np.asarray(np.diff((1 - _POOR) * good + _POOR * poor, prepend=0, append=1) + _STRAY / BINS)

    def quick_log_likelihoods(self, counts: Values, imbalances: Values) -> Values:
        """Histograms x these indices of `IMBALANCES`, with heterozygotes of their usual width."""
        usual = self._tables[:, np.abs(_LOG_WIDTHS).argmin()]
        return np.asarray(np.maximum(counts @ usual[:, 0, imbalances], counts @ usual[:, 1, imbalances]))

    def log_likelihoods(self, counts: Values, imbalances: Values) -> Values:
        """Histograms x these indices of `IMBALANCES`. A stretch whose bands are only wider is no mosaic."""
        counts = counts / (1 + counts.sum(axis=1, keepdims=True) / _MOST_SNPS)
        by_widths = (counts @ self._tables.reshape(BINS, -1)).reshape(-1, *self._tables.shape[1:])
        by_imbalance = (by_widths.max(axis=2) + _WIDTH_PRIOR[:, None]).max(axis=1)
        near = IMBALANCES >= _NEARLY_HOMOZYGOUS
        by_imbalance[:, near] = by_imbalance[:, near].max(axis=1, keepdims=True)
        return np.asarray(by_imbalance[:, imbalances])

    @functools.cached_property
    def _tables(self) -> Values:
        """Bins x heterozygotes' widths x homozygotes' widths x imbalances: log densities."""
        b_shares = (1 + np.array([-IMBALANCES, IMBALANCES])) / 2
        split = np.array([self.density(b_shares, width).mean(axis=0).T for width in np.exp(_LOG_WIDTHS)])
        pure = np.array([self.density(b_shares[:, -1], width).mean(axis=0) for width in _HOMOZYGOUS_WIDTHS])
        tables = self.heterozygosity * split[:, None] + (1 - self.heterozygosity) * pure[..., None]
        tables[..., -1] = pure
        return np.log(np.ascontiguousarray(np.moveaxis(tables, 2, 0), np.float32))


def nearest_band(baf: Values, centres: Values) -> Values:
    """0, 1 or 2 for AA, AB or BB."""
    low, high = (centres[:-1] + centres[1:]) / 2
    return np.asarray((baf >= low).astype(np.int8) + (baf > high))
