"""A study and its settings as the arrays that the kernels take."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from adaptrace.array_types import Mask
from adaptrace.errors import UserError, suggestion
from adaptrace.gamma import arrays
from adaptrace.gamma.arrays import Data, Patterns, Prior, Tables, Work
from adaptrace.gamma.emissions import PAIRS
from adaptrace.gamma.model import N_CLASSES
from adaptrace.gamma.mutation import empty_spectra
from adaptrace.gamma.polymorphism import TERMS, tabulate
from adaptrace.gamma.settings import Fixed, Settings
from adaptrace.gamma.study import Counts, Lineages, Study
from adaptrace.genetics.codes import STOP, Bytes, amino_acids
from adaptrace.stats.simd import WIDTH, aligned

_SPECTRA = 192  # of 460 kB each
_P_OF_MODEL = {"sitewise": 1.0, "genewise": 0.0}


@dataclass(frozen=True)
class Problem:
    """All that decides the draws."""

    study: Study
    settings: Settings
    seed: int
    data: Data
    prior: Prior

    @classmethod
    def of(cls, study: Study, settings: Settings, seed: int) -> "Problem":
        return cls(study, settings, seed, pack(study), prior_of(study, settings))


def pack(study: Study, tabulated: bool = True) -> Data:
    """Without the table, every sample's likelihood comes from the series."""
    counts, protein = study.counts, amino_acids(study.code)
    n_tips, n_sites = counts.shape[:2]
    has_data = counts.any(axis=2)
    rows = np.ascontiguousarray(counts[has_data]).view(f"V{2 * WIDTH}").ravel()
    distinct, numbers = np.unique(rows, return_inverse=True)
    samples = np.full((n_tips, n_sites, 2), -1, np.int32)
    samples[has_data, 0] = numbers
    for first, last in zip(study.starts[:-1], study.starts[1:], strict=True):
        for own in samples[:, first:last]:
            own[:, 1] = np.unique(own[:, 0], return_inverse=True)[1]

    commonest = np.where(has_data, counts.argmax(axis=2), -1).astype(np.int8)
    bits = np.where(has_data, np.uint64(1) << commonest.astype(np.uint64) % WIDTH, 0)
    shown = np.where(has_data, commonest, commonest.max(axis=0))
    kinds = np.select(
        [
            (np.ptp(protein[shown], axis=0) > 0) | (has_data.sum(axis=0) < 2),
            np.ptp(shown, axis=0) > 0,
        ],
        [arrays.OPEN, arrays.SYNONYMOUS],
        arrays.ALIKE,
    )
    return Data(
        study.starts,
        np.array(study.lineages.parents),
        _touching(study.lineages),
        samples,
        _as_bits(counts > 0) | np.bitwise_or.reduce(bits, axis=0),
        commonest,
        kinds.astype(np.int8),
        _as_bits(_plausible(shown, protein) | (has_data.sum(axis=0) < 2)[:, None]),
        np.flatnonzero(protein != STOP),
        _patterns(distinct.view(np.uint16).reshape(-1, WIDTH), study.code, tabulated),
    )


def _as_bits(chosen: Mask) -> NDArray[np.uint64]:
    return np.packbits(chosen, axis=-1, bitorder="little").view("<u8")[..., 0]


def _plausible(commonest: arrays.Codons, protein: Bytes) -> Mask:
    """(sites, 64): the synonyms of the lineages' codons, and the codons between them."""
    codons = np.arange(WIDTH, dtype=np.int8)
    first, second, synonym = (
        (trait[commonest][..., None] == trait).any(axis=0)
        for trait in (codons >> 4, codons >> 2 & 3, protein)
    )
    plausible: Mask = (first & second) | synonym
    return plausible


def _touching(lineages: Lineages) -> np.ndarray:
    parents = lineages.parents
    by_node = [
        [branch for branch, parent in enumerate(parents) if node in (branch, parent)]
        for node in range(len(parents) + 1)
    ]
    most = max(map(len, by_node))
    return np.array([own + [-1] * (most - len(own)) for own in by_node])


def _patterns(counts: Counts, code: int, tabulated: bool) -> Patterns:
    protein = amino_acids(code)
    owner, codon = np.nonzero(counts)
    copies, sizes = counts[owner, codon].astype(np.int64), counts.sum(axis=1, dtype=np.int64)
    family = np.unique(owner * 256 + protein[codon], return_inverse=True)[1]
    of_family = np.bincount(family, copies).astype(np.int64)[family]
    wanted = np.r_[np.c_[sizes[owner], of_family], np.c_[sizes, 0 * sizes]]
    cells, cell = np.unique(wanted, axis=0, return_inverse=True)
    n_alleles = np.bincount(owner)
    reciprocals = np.append(0.0, 1 / np.arange(1, sizes.max() + 1))
    return Patterns(
        np.append(0, np.cumsum(n_alleles)),
        np.ascontiguousarray(np.c_[codon, copies, cell[: len(owner)]], np.int32),
        cell[len(owner) :].copy(),
        1e4 ** np.minimum(n_alleles - 1, 50),
        np.ascontiguousarray(cells),
        tabulate(np.ascontiguousarray(cells)) if tabulated else np.empty((0, TERMS, N_CLASSES)),
        reciprocals,
        np.cumsum(reciprocals),
        protein,
    )


def known_values(lineages: Lineages, settings: Settings) -> tuple[list[int], list[Fixed]]:
    """Each branch's leader, and its fixed parameters."""
    for name in settings.fixed.keys() - set(lineages.branches):
        raise UserError(
            f"`fixed` names '{name}', which is no lineage.\n{suggestion(name, lineages.branches)}"
        )
    fixed = [settings.fixed.get(name, Fixed()) for name in lineages.branches]
    if settings.model in _P_OF_MODEL:
        fixed = [own.model_copy(update={"p": _P_OF_MODEL[settings.model]}) for own in fixed]
    if len(fixed) > 2 or not settings.tie_two_lineages:
        return list(range(len(fixed))), fixed
    if len({own.model_dump_json(exclude={"kappa"}) for own in fixed}) > 1:
        raise UserError(
            "`fixed` gives the two lineages different lengths, DFEs or p, but they are tied.\n"
            "Give both the same, or set `tie_two_lineages: false`."
        )
    return [0, 0], fixed


def prior_of(study: Study, settings: Settings) -> Prior:
    leaders, fixed = known_values(study.lineages, settings)
    is_free = np.zeros((len(fixed), 4), bool)
    for branch, own in enumerate(fixed):
        is_free[branch, arrays.KAPPA] = own.kappa is None
        if leaders[branch] == branch:
            is_free[branch, [arrays.LENGTH, arrays.RIDGE]] = own.T is None
            is_free[branch, arrays.LEAP] = own.p is None or own.dfe is None
    priors = settings.priors

    def pair(values: object) -> tuple[float, float]:
        first, second = np.array(values, float).tolist()
        return first, second

    return Prior(
        np.array(leaders),
        is_free,
        pair(np.log(priors.T)),
        pair(np.log(priors.kappa)),
        pair(np.log(priors.theta)),
        # Under a fifth of the posterior s.d. of log kappa, at any usual diversity.
        min(0.02, 0.5 / np.sqrt(float(study.starts[-1]))),
        np.array(priors.dfe, float),
        pair(priors.p),
        pair(priors.mu_theta or (0, np.inf)),
        pair(priors.log_variance_theta),
    )


def workspace(data: Data, spectra: arrays.Spectra | None = None) -> Work:
    """`spectra` may come from an earlier workspace with the same genetic code."""
    n_branches, n_sites, n_loci = len(data.parents), data.starts[-1], len(data.starts) - 1
    longest = np.diff(data.starts).max()
    n_keys = PAIRS + WIDTH * (int(data.samples[..., 1].max()) + 1)
    spectra = spectra or empty_spectra(_SPECTRA)
    tables = Tables(
        spectra.vectors,
        spectra.neutral,
        np.zeros((n_branches, 3), np.int64),
        aligned((n_branches, WIDTH, N_CLASSES)),
        aligned((n_branches, WIDTH)),
        np.zeros((n_branches, n_keys), np.int64),
        aligned((n_branches, n_keys, N_CLASSES)),
    )
    return Work(
        spectra,
        tables,
        aligned((n_branches, n_sites, N_CLASSES)),
        aligned((n_branches, n_sites, N_CLASSES)),
        np.empty((n_branches, n_loci)),
        np.empty((n_branches, N_CLASSES)),
        aligned((longest + 1, N_CLASSES)),
        aligned((longest, N_CLASSES, N_CLASSES)),
        np.empty((n_branches, longest), np.int8),
        np.empty(longest, np.uint64),
        np.empty(WIDTH, np.int64),
        aligned((WIDTH, 2, N_CLASSES)),
        np.empty(WIDTH),
    )
