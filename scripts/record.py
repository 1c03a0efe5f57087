from pathlib import Path
from typing import TYPE_CHECKING

from adaptrace.config.claims import remove_outdated
from adaptrace.formats.files import write_text
from adaptrace.jobs import job
from adaptrace.report.provenance import provenance

if TYPE_CHECKING:
    from snakemake.iocontainers import snakemake

with job(snakemake.log[0], snakemake.rule):
    files, output = snakemake.input, snakemake.output.provenance
    results = {*files, output} - {*files.user_files, files.stamp}
    remove_outdated(Path(files.stamp).absolute().parents[1], (Path(r).absolute() for r in results))
    write_text(output, provenance(snakemake.params.step, map(Path, snakemake.params.files)))
