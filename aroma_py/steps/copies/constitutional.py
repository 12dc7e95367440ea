"""Copies in a sample whose genome is normal but for a few events."""

from itertools import pairwise

import attrs
import numpy as np
import pandas as pd

from aroma_py.numerics.copies.event import Event
from aroma_py.numerics.copies.homozygosity import are_acquired, homozygous_runs
from aroma_py.numerics.copies.small_events import candidates, small_events
from aroma_py.numerics.jit import Values
from aroma_py.numerics.levels import run_edges
from aroma_py.steps.copies.constitutional_signal import ConstitutionalSignal
from aroma_py.steps.copies.profile import Profile
from aroma_py.steps.copies.sex_events import is_x_transposed

# Ratios alone overstate a call's odds so many times, by the heterozygotes inside real arrays' losses.
_RATIOS_OVERSTATE = 10
_WAVE_SCALE = 100  # loci, for the fact `wave_sd`


def constitutional_copies(profile: Profile, edges: Values) -> pd.DataFrame:
    """Rows that tile the profile: first, stop, copies, minor, major, fraction, quality and roh.

    `edges` are those of the segmenter's segments, as indices of the profile's loci.
    """
    if not len(profile):
        return _frame([])
    signal = ConstitutionalSignal.of(profile, edges)
    # Each event is laid over those before it.
    events = _tiled(profile, signal.large_events)
    events = _tiled(profile, events + _homozygous_runs(signal, events))
    events += _small_events(signal, events)
    events = [event for event in events if not is_x_transposed(profile, event)]
    if signal.flat[0].alleles is None:
        events = [event.doubted(_RATIOS_OVERSTATE) for event in events]
    rows = _frame(_with_normal_rows(signal, _tiled(profile, events)))
    autosomes = signal.wavy[0]
    wave_sd = float(np.sqrt(autosomes.noise.wave_variance(_WAVE_SCALE)))
    rows.attrs = {"compression": autosomes.compression, "wave_sd": wave_sd}
    return rows


def _homozygous_runs(signal: ConstitutionalSignal, rows: list[Event]) -> list[Event]:
    profile, alleles = signal.profile, signal.flat[0].alleles
    if alleles is None:
        return []
    position, diploid = profile.position, [row for row in rows if row.copies == 2 and row.fraction == 1]
    runs = [run for row in diploid for run in homozygous_runs(alleles, position, row.first, row.stop)]
    acquired = are_acquired(runs, position, profile.chromosomes)
    return [
        Event(first, stop, 2, minor=0, roh=not is_acquired)
        for (first, stop), is_acquired in zip(runs, acquired, strict=True)
    ]


def _small_events(signal: ConstitutionalSignal, rows: list[Event]) -> list[Event]:
    """Each against the row that it lies in, so that a deletion in a trisomy has two copies."""
    profile, found = signal.profile, []
    for row in rows:
        is_mosaic = row.fraction < 1
        background = int(profile.normal_copies[row.first]) if is_mosaic else row.copies
        is_searched = any(each.bounds[0] <= row.first < each.bounds[-1] for each in signal.chromosomes)
        if row.copies == 0 or not is_searched:  # where copies are gone, each locus shows its own background
            continue
        flat = signal.signal_at(row.first, row.stop)
        if is_mosaic or (row.minor == 0 and row.copies > 1):  # there is no middle band to lose
            flat = attrs.evolve(flat, alleles=None)
        arms = np.unique(np.clip(profile.arms, row.first, row.stop))
        found += candidates(flat, arms, background, profile.min_loci)
    return small_events(found, len(profile))


def _tiled(profile: Profile, events: list[Event]) -> list[Event]:
    """The events over the normal copies, with like neighbours joined. Loci at one position stay together."""
    chromosomes = profile.chromosomes
    normal = [Event(first, stop, int(profile.normal_copies[first])) for first, stop in pairwise(chromosomes)]
    layers = normal + events
    spans = profile.between_positions(np.array([(each.first, each.stop) for each in layers]))
    edges = np.unique(spans)
    on_top = np.empty(len(edges) - 1, int)
    for layer, (first, stop) in enumerate(np.searchsorted(edges, spans)):
        on_top[first:stop] = layer
    rows: list[Event] = []
    for start, end in pairwise(run_edges(on_top)):
        first, stop = edges[start], edges[end]
        row = attrs.evolve(layers[on_top[start]], first=first, stop=stop)
        if rows and first not in chromosomes and rows[-1].is_like(row):
            longer = max(rows[-1], row, key=lambda event: event.stop - event.first)
            row = attrs.evolve(longer, first=rows.pop().first, stop=stop)
        rows.append(row)
    return rows


def _with_normal_rows(signal: ConstitutionalSignal, rows: list[Event]) -> list[Event]:
    """Gives the rows that have their normal copies a quality, and both alleles where the array shows any."""
    edges = np.array([*(row.first for row in rows), len(signal.profile)])
    for batch in signal.chromosomes:
        first, stop = np.searchsorted(edges, batch.bounds[[0, -1]])
        for i, quality in enumerate(batch.quality_as_normal(edges[first : stop + 1]), first):
            if rows[i].copies == batch.normal and rows[i].fraction == 1:
                is_balanced = batch.signal.alleles is not None and rows[i].minor != 0
                rows[i] = attrs.evolve(rows[i], quality=quality, minor=1 if is_balanced else rows[i].minor)
    return rows


def _frame(rows: list[Event]) -> pd.DataFrame:
    frame = pd.DataFrame(map(attrs.astuple, rows), columns=list(attrs.fields_dict(Event)))
    frame["minor"] = frame["minor"].mask(frame["copies"] < 2, 0)
    return frame.assign(major=frame["copies"] - frame["minor"])
