"""Fit and test genes, one at a time. Whatever goes wrong with a gene ends up in its rows."""

import logging
import time
import zlib
from collections.abc import Sequence
from math import nan
from pathlib import Path
from typing import BinaryIO

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.batching import read_work, write_work
from adaptrace.codon import lrt, models, rows
from adaptrace.codon.codons import UNKNOWN, Process, codon_frequencies
from adaptrace.codon.diagnostics import LIKELY, diagnose
from adaptrace.codon.estimates import fit_row
from adaptrace.codon.foregrounds import (
    Design,
    Lineages,
    SkipError,
    branches_of,
    for_gene,
)
from adaptrace.codon.genes import Gene
from adaptrace.codon.models import Model
from adaptrace.codon.posteriors import bayes_empirical_bayes, site_likelihoods
from adaptrace.codon.prepare import Prepared, prepare
from adaptrace.codon.rows import Outcome, SiteLines
from adaptrace.codon.search import NO_FOREGROUND, Search
from adaptrace.codon.settings import Settings
from adaptrace.errors import examples
from adaptrace.formats.files import atomic
from adaptrace.formats.tables import format_cell
from adaptrace.genetics.codes import STOP, amino_acids
from adaptrace.genetics.taxa import nodes_named
from adaptrace.genetics.trees import Branches
from adaptrace.stats.simd import Workspace

_SECONDS_BETWEEN_REPORTS = 10

log = logging.getLogger(__name__)


def scan_genes(
    genes: Sequence[Gene], spool: BinaryIO, settings: Settings, seed: int, sites: BinaryIO
) -> list[Outcome]:
    workspace, outcomes, reported = Workspace(), [], time.monotonic()
    for done, gene in enumerate(genes, 1):
        try:
            if isinstance(gene.design, SkipError):
                raise gene.design
            data = prepare(gene.content(spool), gene.design, settings)
            scan = _GeneScan(gene, gene.design, data, settings, seed, workspace, sites)
            outcomes.append(scan.run())
        except SkipError as error:
            outcomes.append(_skipped(gene, error, settings))
        except (ArithmeticError, ValueError, MemoryError) as error:
            log.warning("The fit of %s failed: %r", gene.name, error)
            outcomes.append(_skipped(gene, SkipError("fit_failed", repr(error)), settings))
        if time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS:
            log.info("%s of %s genes", f"{done:,}", f"{len(genes):,}")
            reported = time.monotonic()
    return outcomes


def scan_batch(
    batch: Path, spool: Path, settings: Settings, seed: int, outcomes: Path, sites: Path
) -> None:
    genes = read_work(batch)
    with spool.open("rb") as contents, atomic(sites) as scratch, scratch.open("wb") as lines:
        found = scan_genes(genes, contents, settings, seed, lines)
    write_work(found, outcomes)


def _outcome_of(gene: Gene) -> Outcome:
    return Outcome(gene.number, gene.name, gene.design if isinstance(gene.design, Design) else None)


def _skipped(gene: Gene, error: SkipError, settings: Settings) -> Outcome:
    outcome = _outcome_of(gene)
    outcome.tables["genes"].append(
        rows.GeneRow(gene.name, error.status, message=error.message, source=gene.source)
    )
    _add_skip(outcome, None, error, settings, False)
    for name in [*(outcome.design.foregrounds if outcome.design else ())] or [None]:
        _add_skip(outcome, name, error, settings, True)
    return outcome


def _add_skip(
    outcome: Outcome, name: str | None, error: SkipError, settings: Settings, has_foreground: bool
) -> None:
    """Rows for the models and tests that have a foreground, or for those that have none."""
    gene, tables = outcome.gene, outcome.tables
    for model in _models(settings, has_foreground):
        tables["fits"].append(rows.FitRow(gene, name, model.name, error.status))
    for test in _tests(settings, has_foreground):
        tables["other_tests"].append(rows.OtherTestRow(gene, name, test.name, error.status))
    if has_foreground:
        tables["tests"].append(rows.MainTestRow(gene, name, error.status, message=error.message))


def _models(settings: Settings, has_foreground: bool) -> list[Model]:
    fitted = settings.fitted
    return [
        model
        for name, model in models.MODELS.items()
        if name in fitted and model.has_foreground == has_foreground
    ]


def _tests(settings: Settings, has_foreground: bool) -> list[lrt.RatioTest]:
    fitted = settings.fitted
    return [
        test
        for test in lrt.OTHER_TESTS
        if {test.null.name, test.alt.name} <= fitted and test.alt.has_foreground == has_foreground
    ]


class _GeneScan:
    def __init__(
        self,
        gene: Gene,
        design: Design,
        data: Prepared,
        settings: Settings,
        seed: int,
        workspace: Workspace,
        sites: BinaryIO,
    ) -> None:
        self.name, self.design, self.data, self.settings = gene.name, design, data, settings
        self.outcome, self._sites = _outcome_of(gene), sites
        self.tables, self.source = self.outcome.tables, gene.source
        symbols = np.ascontiguousarray(data.symbols[:, data.columns])
        frequencies = codon_frequencies(symbols, settings.codon_frequencies, data.code)
        # The seed follows the data, so a gene's result is the same in any batch and by any name.
        own_seed = seed << 32 | zlib.crc32(symbols.tobytes())
        process = Process(frequencies, data.code)
        if ((frequencies > 0) != (amino_acids(data.code) != STOP)).any() and not (
            joined := process.joins(symbols)
        ).all():
            raise SkipError(
                "no_likelihood",
                "Some codons have frequency 0, and without them the change at site "
                f"{data.columns[joined.argmin()] + 1} is impossible. Try other "
                "`codon_frequencies`.",
            )
        self.search = Search(
            data.tree, symbols, process, workspace, settings.random_starts, own_seed
        )
        self.taxa = list(data.tree.tips)
        self.reference: int | None = data.first
        if settings.reference_taxon:
            named = {data.tree.names[n] for n in nodes_named(data.tree, settings.reference_taxon)}
            self.reference = next((row for row, tip in enumerate(self.taxa) if tip in named), None)

    def run(self) -> Outcome:
        self._describe()
        self._fit_all(None, NO_FOREGROUND)
        for model in (models.M2A, models.M8):
            names = [test.name for test in lrt.OTHER_TESTS if test.alt is model]
            p_values = [row.p_value for row in self.tables["other_tests"] if row.test in names]
            if p_values and (self.settings.sites == "all" or min(p_values) <= self.settings.fdr):
                self._write_sites(model.name, model, NO_FOREGROUND)
        for name, found in for_gene(self.design, self.data.made_of, self.settings):
            if not isinstance(found, SkipError) and not self._n_known(found[0]):
                found = SkipError("foreground_missing", "No site has data on both its sides.")
            if isinstance(found, SkipError):
                _add_skip(self.outcome, name, found, self.settings, True)
                continue
            kept, note = found
            self._fit_all(name, branches_of(kept))
            if "A_alt" in self.settings.fitted:
                self._test_2(name, kept, note)
            self.search.forget(branches_of(kept))
        if not self.tables["tests"]:
            self.tables["tests"].append(rows.MainTestRow(self.name, None, "not_requested"))
        return self.outcome

    def _n_known(self, lineages: Lineages) -> int:
        """The most sites at which a foreground branch has data on both sides."""
        return int(self.search.guess.sites[list(branches_of(lineages))].max())

    def _describe(self) -> None:
        data = self.data
        self.tables["genes"].append(
            rows.GeneRow(
                self.name,
                "ok",
                len(self.taxa),
                data.symbols.shape[1],
                len(data.stops),
                None if self.reference is None else self.taxa[self.reference],
                " ".join(data.notes) or None,
                self.source,
                self.design.source,
            )
        )
        self.tables["stops"] += [rows.StopRow(self.name, *stop) for stop in data.stops]
        edges = np.diff(data.positions > 0, prepend=False, append=False)
        for taxon, name, positions, own in zip(
            self.taxa, data.names, data.positions, edges, strict=True
        ):
            spans = np.flatnonzero(own).reshape(-1, 2).tolist()
            sites = ",".join(f"{start + 1}..{end}" for start, end in spans)
            self.tables["sequences"].append(
                rows.SequenceRow(self.name, taxon, name, int(positions.max()), sites)
            )

    def _fit_all(self, name: str | None, foreground: Branches) -> None:
        for model in _models(self.settings, bool(foreground)):
            self.tables["fits"].append(fit_row(self.name, name, model, self.search, foreground))
        for test in _tests(self.settings, bool(foreground)):
            outcome = self._outcome(test, foreground)
            self.tables["other_tests"].append(
                rows.OtherTestRow(self.name, name, test.name, *outcome)
            )

    def _outcome(
        self, test: lrt.RatioTest, foreground: Branches
    ) -> tuple[str, float, float, float, float]:
        null, alt = self.search.fit(test.null, foreground), self.search.fit(test.alt, foreground)
        status = "ok" if null.converged and alt.converged else "not_converged"
        return status, null.lnl, alt.lnl, *test.outcome(null, alt)

    def _test_2(self, name: str, lineages: Lineages, note: str) -> None:
        settings, data, foreground = self.settings, self.data, branches_of(lineages)
        outcome = self._outcome(lrt.TEST_2, foreground)
        alt = next(row for row in reversed(self.tables["fits"]) if row.model == "A_alt")
        is_candidate, n_likely = outcome[-1] <= settings.fdr, nan
        if is_candidate or settings.sites == "all":
            beb = self._write_sites(name, models.A_ALT, foreground)
            n_likely = float(np.count_nonzero(beb > 0.95))
        known = self._n_known(lineages)
        thin = f"The foreground has data at only {known} sites." * (4 * known < len(data.columns))
        stops = [f"Masked {len(data.stops)} stop codons: see stops.tsv."] if data.stops else []
        self.tables["tests"].append(
            rows.MainTestRow(
                self.name,
                name,
                *outcome,
                lrt.mixture_p(outcome[-2]),
                alt.p2,
                nan if "omega2" in alt.unidentified else alt.omega2,
                on_bound=alt.on_bound,
                n_beb_95=n_likely,
                lineages=examples(lineages, 10),
                message=" ".join(filter(None, [note, thin, *data.notes, *stops])) or None,
            )
        )
        if is_candidate:
            self._list_selected(name, beb)
        if is_candidate and settings.diagnose:
            hit, parts = diagnose(
                self.search,
                lineages,
                self.design.descendants.get(name, ()),
                beb,
                data.symbols,
                data.columns,
            )
            self.tables["hits"].append(hit._replace(gene=self.name, foreground=name))
            shown = {key: getattr(hit, key) for key in ("omega2_low", "omega2_high", "cautions")}
            self.tables["tests"][-1] = self.tables["tests"][-1]._replace(**shown)
            self.tables["lineages"] += [p._replace(gene=self.name, foreground=name) for p in parts]

    def _write_sites(self, key: str, model: Model, foreground: Branches) -> Floats:
        """Returns the BEB probabilities. Text made here is made on all cores."""
        data, columns = self.data, self.data.columns
        likelihood, fit = self.search.likelihood(foreground), self.search.fit(model, foreground)
        neb = site_likelihoods(likelihood, model, fit)[1]
        beb = bayes_empirical_bayes(likelihood, model, fit)
        places = ["NA\tNA"] * len(columns)
        if self.reference is not None:
            positions = data.positions[self.reference, columns].tolist()
            pairs = zip(positions, data.residues(self.reference, columns).tolist(), strict=True)
            places = [f"{place}\t{residue}" if place else "NA\tNA" for place, residue in pairs]
        missing = (data.symbols[:, columns] == UNKNOWN).mean(axis=0)
        lead = f"{format_cell(self.name)}\t{format_cell(key)}"
        cells = zip(
            (columns + 1).tolist(),
            neb.tolist(),
            beb.tolist(),
            places,
            missing.tolist(),
            strict=True,
        )
        text = "".join(
            f"{lead}\t{a}\t{b:.5f}\t{c:.5f}\t{d}\t{e:.3g}\t\0\n" for a, b, c, d, e in cells
        )
        start = self._sites.tell()
        size = self._sites.write(text.encode("utf-8", "replace"))
        self.outcome.sites.append(SiteLines(key, not foreground, start, size))
        return beb

    def _list_selected(self, name: str, beb: Floats) -> None:
        data, columns = self.data, self.data.columns[beb >= LIKELY]
        residues = data.residues(slice(None), columns)
        for place, (column, probability) in enumerate(
            zip(columns, beb[beb >= LIKELY], strict=True)
        ):
            self.tables["selected_sites"] += [
                rows.SelectedSiteRow(
                    self.name,
                    name,
                    int(column) + 1,
                    round(probability, 5),
                    taxon,
                    int(data.positions[row, column]),
                    data.letters[row, column].tobytes().decode(),
                    str(residues[row, place]),
                )
                for row, taxon in enumerate(self.taxa)
                if data.positions[row, column]
            ]
