"""The parts of the constitutional model, against brute force and planted noise."""

from itertools import pairwise, product

import numpy as np
import pytest
from scipy.ndimage import median_filter
from scipy.signal import lfilter
from scipy.stats import t

from aroma_py.numerics.copies.bias import ratio_bias
from aroma_py.numerics.copies.event import Event
from aroma_py.numerics.copies.heterozygosity import Alleles
from aroma_py.numerics.copies.signal import Signal
from aroma_py.numerics.copies.viterbi import likeliest_runs
from aroma_py.numerics.copies.waves import Noise, winsorized


@pytest.mark.parametrize("seed", range(5))
def test_no_path_is_likelier(seed):
    log_likelihoods = np.random.default_rng(seed).normal(0, 2, (3, 6))

    def score(path):
        changes = np.count_nonzero(np.diff(path)) + (int(path[0] > 0) + int(path[-1] > 0)) / 2
        return log_likelihoods[path, range(6)].sum() - 1.5 * changes

    edges, states = likeliest_runs(log_likelihoods, 1.5)
    assert tuple(np.repeat(states, np.diff(edges))) == max(product(range(3), repeat=6), key=score)


@pytest.mark.parametrize("seed", range(5))
def test_pieces_have_the_paths_that_they_have_alone(seed):
    log_likelihoods, bounds = np.random.default_rng(seed).normal(0, 2, (3, 30)), np.array([0, 1, 12, 30])
    alone = [likeliest_runs(log_likelihoods[:, first:stop], 1.5) for first, stop in pairwise(bounds)]
    edges, states = likeliest_runs(log_likelihoods, 1.5, bounds)
    assert states.tolist() == [state for _, own in alone for state in own]
    assert np.diff(edges).tolist() == [size for own, _ in alone for size in np.diff(own)]


@pytest.mark.parametrize("size", [4, 7, 1000])
def test_wild_values_are_drawn_to_scipys_running_median(size):
    ratios = np.random.default_rng(size).standard_t(2, size).round(1)
    middle = median_filter(ratios, 7, mode="mirror")
    np.testing.assert_array_equal(winsorized(ratios, 0.2), np.clip(ratios, middle - 0.5, middle + 0.5))


def test_a_ratios_likelihood_is_students():
    ratios, weights = np.linspace(-1, 1, 9), np.linspace(0.5, 2, 9)
    signal = Signal(ratios, weights, Noise(0.2, np.array([0.2, 0.2]), np.zeros(1)), 0.5, None)
    normal, lost = (
        t.pdf(ratios, 5, level, np.sqrt(0.2**2 / weights + (0.15 * level) ** 2)) + 1e-4 for level in (0, -0.5)
    )
    found = signal.by_locus(slice(None), np.array([-0.5]))[0]
    np.testing.assert_allclose(found, np.log(0.98 * lost / normal + 0.02), atol=1e-4)


def test_doubt_divides_the_odds():
    one_in_a_thousand = Event(0, 5, copies=1, quality=10 * np.log10(1001))
    assert one_in_a_thousand.doubted(10).quality == pytest.approx(10 * np.log10(101))


@pytest.mark.parametrize("n_loci", [4, 32, 256])
def test_the_error_of_a_mean_counts_waves(n_loci):
    rng = np.random.default_rng(0)
    ratios = rng.normal(0, 0.12, 2**16) + lfilter([1], [1, -0.99], rng.normal(0, 0.007, 2**16))
    measured = Noise.of(ratios, np.ones(len(ratios))).variance(n_loci, n_loci)
    assert np.sqrt(measured) == pytest.approx(ratios.reshape(-1, n_loci).mean(axis=1).std(), rel=0.15)


def test_a_long_event_is_no_wave():
    ratios = np.random.default_rng(0).normal(0, 0.12, 20_000) + 0.3 * (np.arange(20_000) > 10_000)
    assert Noise.of(ratios, np.ones(len(ratios))).wave_variance(5000) < 0.03**2


def test_gc_and_genotype_bias_go_and_a_gc_rich_trisomy_stays():
    rng = np.random.default_rng(0)
    trisomy = np.arange(20_000) < 2000
    isochores = np.repeat(rng.normal(0, 0.03, 400), 50)
    gc, baf = rng.normal(0.4, 0.04, 20_000) + isochores + 0.1 * trisomy, rng.choice([0, 0.5, 1], 20_000)
    ratios = rng.normal(0, 0.1, 20_000) + 1.5 * (gc - 0.4) - 0.3 * (baf == 0.5) + 0.3 * trisomy
    clean = ratios - ratio_bias(ratios, gc, baf)
    assert clean[~trisomy].std() == pytest.approx(0.1, abs=0.01)
    assert clean[trisomy].mean() - clean[~trisomy].mean() == pytest.approx(0.3, abs=0.03)


def test_homozygotes_speak_of_a_loss_only_where_heterozygotes_are_common():
    rng = np.random.default_rng(0)
    pfb = rng.uniform(0, 1, 5000)
    baf = np.clip(rng.binomial(2, pfb) / 2 + rng.normal(0, 0.02, 5000), 0, 1)
    baf[:20], pfb[:10], pfb[10:20] = 0, 0.5, 0.01
    alleles = Alleles.of(baf, pfb, np.ones(5000, bool))
    common, rare = alleles.of_spans(np.array([0, 10]), np.array([10, 20]))
    assert common[1] - common[2] > rare[1] - rare[2] + 1
