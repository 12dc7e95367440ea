"""B-allele fractions calibrated to a panel's genotype clusters, and genotype calls."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from aroma_py.chips.chip_type import ChipType
from aroma_py.core.cohort import Cohort
from aroma_py.core.cohort_step import CohortStep
from aroma_py.core.hooks import Result
from aroma_py.core.parameters import Choice, sample_choice
from aroma_py.errors import InputError
from aroma_py.numerics.alleles.genotype_prior import Prior, learn_prior, stretch
from aroma_py.numerics.alleles.genotypes import calibrate_values
from aroma_py.numerics.jit import Values
from aroma_py.numerics.sampling import thinned
from aroma_py.sets.array import Array, Block
from aroma_py.sets.array_set import ArraySet
from aroma_py.steps import sex
from aroma_py.steps.reference.normals import pool_of

_SKETCH = 4096  # SNPs that stand for the chip in what all SNPs share


@attrs.frozen(kw_only=True)
class AlleleCalibrator(CohortStep):
    """`baf` with each SNP's AA, AB and BB at 0, 1/2 and 1, and `genotype`: 0, 1 or 2, or NaN for no call.

    A male's one allele on X and Y is called 0 or 2. `PanelReference` includes this step.

    Attributes:
        normals: The samples to learn from: a query on the sheet, or a list of names. By default, those
            that the sheet names as normals, or else all.
    """

    normals: Choice = sample_choice()

    tag = "BAF"
    version = 2
    makes = ("baf", "genotype")

    def annotation(self) -> tuple[str, ...]:
        return ()

    def sheet_columns(self) -> tuple[str, ...]:
        return sex.COLUMNS

    def members(self, arrays: ArraySet) -> ArraySet:
        return pool_of(arrays, self.normals, fewest=self.min_arrays)

    def estimate(self, cohort: Cohort) -> dict[str, Any]:
        return learn_clusters(cohort, ["male" if one else None for one in cohort.map(_has_one_x_allele)])

    def apply(self, array: Array) -> Result:
        return calibrate(array, self.state, male=_has_one_x_allele(array))


def _has_one_x_allele(array: Array) -> bool:
    return sex.of(array).has_one_x_allele


def may_have_alleles(chip: ChipType) -> Values:
    """The SNPs, or every locus of a chip that does not say which they are."""
    return np.asarray(chip.polymorphic | ~chip.polymorphic.any())


def learn_clusters(cohort: Cohort, sexes: Sequence[str | None] | None = None) -> dict[str, Any]:
    """Each SNP's clusters in a panel's `baf`. Every key starts with `baf_`.

    `baf_centres` and `baf_counts` are 3 x loci, and `baf_frequency` is the B allele's frequency.
    """
    facts = cohort.facts
    rows = [row for row in range(len(cohort)) if not facts[row].get("tumor_boosted")]
    if not rows:
        raise InputError("TumorBoost has changed every array of the panel. Calibrate before TumorBoost.")
    panel, males = cohort.take(rows), np.array([sexes is not None and sexes[row] == "male" for row in rows])
    diploid, haploid = map(np.array, zip(*panel.map(_sketches), strict=True))
    refuse_other_scales(diploid)
    prior, on_autosomes = learn_prior(diploid)
    stretches = np.stack([on_autosomes, on_autosomes], axis=1)
    if males.any() and haploid.size:
        # Males' homozygotes are drawn to the females', if there are any, and then define them too.
        for chosen in (~males if (~males).any() else males, np.ones(len(males), bool)):
            copies = np.broadcast_to(2 - males[:, None], haploid.shape)
            stretched = stretches[:, 1, :1] + stretches[:, 1, 1:] * haploid
            centres = prior.fit(stretched[chosen], copies[chosen]).centres
            stretches[males, 1] = [stretch(row, centres) for row in haploid[males]]
    state: dict[str, Any] = panel.by_locus(_fit_block, "baf", prior, stretches.astype(np.float32), males)
    return state | {
        "baf_precision": np.linalg.inv(prior.covariance),
        "baf_noise": prior.noise,
        "baf_members": panel.ids,
        "baf_from_calibrated": any(facts[row].get("baf_calibrated") for row in rows),
    }


def calibrate(array: Array, state: Mapping[str, Any], male: bool = False) -> dict[str, Any]:
    """The fields `baf`, within [0, 1], and `genotype`. A member of the panel is calibrated without itself."""
    chip, baf = array.chip, array["baf"]
    if array.facts.get("baf_calibrated") or array.facts.get("tumor_boosted"):  # the SNP effects are gone
        return {"baf": baf, "genotype": array["genotype"] if "genotype" in array else baf * np.nan}
    if state["baf_from_calibrated"]:
        raise InputError(
            "The panel's `baf` was already calibrated, and this array's is not. Treat both alike."
        )
    centres, (sexual, on_y) = state["baf_centres"], chip.derived(_sex_loci)
    on_autosomes, on_x = (stretch(baf[rows], centres[:, rows]) for rows in chip.derived(_sketch_loci))
    values, copies = on_autosomes[0] + on_autosomes[1] * baf, np.full(len(baf), 2, np.int8)
    if male:
        values[sexual], copies[sexual] = on_x[0] + on_x[1] * baf[sexual], 1
    else:
        values[on_y] = np.nan
    by_snp = (state[f"baf_{name}"] for name in ("counts", "spread", "frequency", "precision", "noise"))
    counts, spread, frequency, precision, noise = by_snp
    baf, genotype = calibrate_values(
        values, copies, centres, counts, spread, frequency, precision, noise, array.id in state["baf_members"]
    )
    return {"baf": baf, "genotype": genotype, "baf_calibrated": True}


def _fit_block(block: Block, prior: Prior, stretches: Values, males: Values) -> dict[str, Values]:
    sexual, on_y = (loci[block.loci] for loci in block.chip.derived(_sex_loci))
    baf = block["baf"]
    values, copies = stretches[:, 0, :1] + stretches[:, 0, 1:] * baf, np.full(baf.shape, 2, np.int8)
    single = np.ix_(males, sexual)
    values[single], copies[single] = stretches[males, 1, :1] + stretches[males, 1, 1:] * baf[single], 1
    values[np.ix_(~males, on_y)] = np.nan
    clusters = prior.fit(values, copies)
    return {
        "baf_centres": clusters.centres,
        "baf_counts": clusters.counts.clip(max=65_535).astype(np.uint16),
        "baf_spread": clusters.spreads,
        "baf_frequency": clusters.frequencies,
    }


def refuse_other_scales(values: Values) -> None:
    """Of allele fractions, such as percentages."""
    values = thinned(values.ravel(), 50_000)
    values = values[np.isfinite(values)]
    if len(values) and np.mean(np.abs(values - 0.5) > 0.75) > 0.2:
        raise InputError(
            f"`baf` runs from {values.min():g} to {values.max():g}, but must be B / (A + B), with NaN at "
            "loci that have no alleles. Convert it."
        )


def _sketches(array: Array) -> tuple[Values, Values]:
    diploid, haploid = array.chip.derived(_sketch_loci)
    return array["baf"][diploid], array["baf"][haploid]


def _sex_loci(chip: ChipType) -> tuple[Values, Values]:
    return chip.on("X", "Y"), chip.on("Y")


def _sketch_loci(chip: ChipType) -> tuple[Values, Values]:
    """Evenly spread SNPs off the sex chromosomes, and on X."""
    snps = may_have_alleles(chip)
    diploid, haploid = np.flatnonzero(snps & ~chip.on("X", "Y", "M")), np.flatnonzero(snps & chip.on("X"))
    return thinned(diploid, _SKETCH), thinned(haploid, _SKETCH // 4)
