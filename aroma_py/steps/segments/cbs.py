"""Circular binary segmentation."""

import attrs

from aroma_py.numerics.jit import Values
from aroma_py.numerics.segments.cbs import circular_binary_segmentation
from aroma_py.steps.segments.segmenter import Segmenter


@attrs.frozen(kw_only=True)
class CBS(Segmenter):
    """Circular binary segmentation (Olshen et al. 2004; Venkatraman and Olshen 2007) of `log2_ratio`.

    Significance is analytic, so nothing is random. See `Segmenter` for the parameters and the result.
    """

    tag = "CBS"
    version = 3

    def cut(self, values: Values, weights: Values, bounds: Values) -> tuple[Values, Values]:
        return circular_binary_segmentation(
            values, weights, bounds, alpha=float(self.alpha), shortest=int(self.min_loci)
        )
