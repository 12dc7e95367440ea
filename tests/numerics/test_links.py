"""Loci that follow a SNP's genotype are artefacts, unless they are enough to be called as a variant."""

import numpy as np

from aroma_py.numerics.patterns.links import find_links


def test_a_tagged_variant_that_can_be_called_is_left_alone():
    rng = np.random.default_rng(0)
    own = (rng.binomial(2, 0.5, (200, 40)) / 2 - 0.5).astype(np.float32)
    errors = rng.normal(0, 0.1, own.shape).astype(np.float32)
    errors[:, [11, 12]] += own[:, [10]]
    errors[:, [31, 32, 33]] += own[:, [30]]
    is_snp = np.isin(np.arange(40), [10, 30])
    steps, _ = find_links(errors, own * is_snp, is_snp, np.ones(40, bool), np.ones(200, np.float32))
    assert steps[[11, 12, 31, 32, 33]].tolist() == [-1, -2, 0, 0, 0]
