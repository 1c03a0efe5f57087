"""From read counts to values that can be compared between samples and species."""

import numpy as np

from adaptrace.array_types import Floats
from adaptrace.errors import UserError, examples
from adaptrace.expression.matrix import Block


def per_length(block: Block, notes: list[str]) -> Floats:
    """The counts as if each gene had its mean length in every species."""
    if block.lengths is None:
        notes.append(
            f"Caution: {block.path.name} has no columns such as length_{block.species[0]}, so a "
            "gene that is longer in some species looks more expressed there."
        )
        return block.values
    is_known, is_counted = block.lengths > 0, np.isfinite(block.values)
    if lacking := sorted(set(np.array(block.species)[~is_known.any(axis=1)])):
        raise UserError(
            f"{block.path} has gene lengths for some species, and none for {examples(lacking)}.\n"
            "Give them for all species, or for none."
        )
    if (lost := (is_counted & ~is_known).any(axis=0)).any():
        notes.append(
            f"Caution: counts with no length were left out, in {lost.sum():,} genes: "
            f"{examples(np.array(block.genes)[lost], 3)}."
        )
    notes.append("Counts were corrected for each species' gene lengths.")
    logs = np.log(np.where(is_known, block.lengths, np.nan))
    # Sorted sums round alike, in whatever order the columns came.
    means = np.nansum(np.sort(logs, axis=0), axis=0) / np.maximum(is_known.sum(axis=0), 1)
    corrected: Floats = block.values * np.exp(means - logs)
    return corrected


def evened(values: Floats, block: Block) -> Floats:
    """Each sample over its median ratio to the genes' geometric means (Anders and Huber 2010).

    Unlike a total, a median is not moved by a few genes that take most of a sample's reads.
    """
    logs = np.log(np.where(values > 0, values, np.nan))
    usable = (values != 0).all(axis=0) & (2 * np.isfinite(logs).sum(axis=0) > len(values))
    if not np.isfinite(logs[:, usable]).any(axis=1).all():
        raise UserError(
            f"{block.path} has no genes that are counted in every sample, so depths cannot be "
            "evened out.\nLeave out empty samples with `exclude`, or normalise it yourself and "
            "use `log2`."
        )
    ratios = logs[:, usable] - np.nanmean(logs[:, usable], axis=0)
    scaled: Floats = values / np.exp(np.nanmedian(ratios, axis=1, keepdims=True))
    return scaled
