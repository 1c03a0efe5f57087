"""From either kind of input to a study."""

from adaptrace.gamma.loci import read_alignments
from adaptrace.gamma.populations import read_populations
from adaptrace.gamma.settings import Inputs, Settings
from adaptrace.gamma.study import Lineages, Study


def read_study(inputs: Inputs, settings: Settings, seed: int) -> Study:
    if inputs.alignments:
        lineages = Lineages.read(list(settings.lineages), inputs.tree)
        return read_alignments(inputs.alignments, lineages, settings, seed)
    return read_populations(inputs.populations, inputs.tree, settings, seed)
