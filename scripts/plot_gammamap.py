from typing import TYPE_CHECKING

from adaptrace.formats.tables import read_result
from adaptrace.gamma.figures import SITE_NUMBERS, figures
from adaptrace.jobs import job
from adaptrace.plotting import save_as

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    tables = {
        key: read_result(path, SITE_NUMBERS if key == "sites" else ())
        for key, path in snakemake.input.items()
        if key not in ("stamp", "user_files")
    }
    for name, figure in figures(tables):
        save_as(name, figure, snakemake.output)
