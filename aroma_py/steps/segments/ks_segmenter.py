"""The segmenter of the PCC paper."""

import attrs

from aroma_py.numerics.jit import Values
from aroma_py.numerics.segments.ks_segmentation import ks_segmentation
from aroma_py.steps.segments.segmenter import Segmenter


@attrs.frozen(kw_only=True)
class KsSegmenter(Segmenter):
    """Minimizes the variance within segments, and keeps the cuts that pass a Kolmogorov-Smirnov test.

    After Lee et al. (2012). A test on ranks cannot find events of under about 8 loci, however strong.
    See `Segmenter` for the parameters and the result.
    """

    tag = "KS"
    version = 3

    def cut(self, values: Values, weights: Values, bounds: Values) -> tuple[Values, Values]:
        return ks_segmentation(values, weights, bounds, alpha=float(self.alpha), shortest=int(self.min_loci))
