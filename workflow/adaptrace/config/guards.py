"""Keep a run from destroying files: Snakemake deletes a step's outputs before it starts."""

from pathlib import Path

from adaptrace.config.claims import read_claims
from adaptrace.config.document import WORK
from adaptrace.config.project import Project
from adaptrace.config.validation import Problems
from adaptrace.errors import examples


def _real(path: Path) -> Path:
    """Of an input, whose folders are resolved already. A scan can have tens of thousands."""
    return path.resolve() if path.is_symlink() else path


def check_paths(project: Project, problems: Problems) -> None:
    """Each output must be a file of its own, at a path that Snakemake can take."""
    taken = dict.fromkeys(map(_real, project.user_files), "an input") | {
        project.report.resolve(): "the report"
    }
    for analysis in project.analyses.values():
        if analysis.folder.resolve() in taken:
            problems.add(
                f"analyses.{analysis.name}",
                f"its folder {analysis.folder} is a file in use. Rename it",
            )
        for key, path in analysis.results.items():
            place = f"analyses.{analysis.name}.outputs.{key}"
            if path.resolve() in taken or path.is_dir():
                problems.add(
                    place,
                    f"{path} is already {taken.get(path.resolve(), 'a folder')}. Choose another "
                    "path",
                )
            taken[path.resolve()] = f"the output '{key}' of '{analysis.name}'"
    paths = [*taken, *project.user_files, *project.downloads]
    if braced := sorted({str(path) for path in paths if "{" in str(path) or "}" in str(path)}):
        problems.add(
            "", f"Snakemake cannot work with braces in a path: {examples(braced, 1)}. Rename it"
        )


def check_ownership(project: Project, problems: Problems) -> None:
    """Refuse to replace files that no earlier run wrote, or to take inputs from scratch folders."""
    inputs = {path: str(_real(path)) for path in project.user_files}
    for analysis in project.analyses.values():
        place = f"analyses.{analysis.name}"
        scratch = tuple(f"{(analysis.folder / name).resolve()}/" for name in (WORK, "logs"))
        for path, real in inputs.items():
            if real.startswith(scratch):
                problems.add(
                    place, f"the input {path} lies where this analysis keeps scratch files. Move it"
                )
        claims = read_claims(analysis.folder)
        if claims.method not in (None, analysis.method):
            problems.add(
                place, f"{analysis.folder} holds results of {claims.method}. Choose another name"
            )
        at_risk = analysis.results if claims.method else analysis.outputs
        if found := [
            path for path in at_risk.values() if path.exists() and path not in claims.paths
        ]:
            problems.add(
                place,
                f"it would replace {examples(found, 3)}, which it did not write. Move them, or "
                "choose other paths",
            )
        for path in (claims.paths - set(analysis.results.values())) & project.user_files:
            if analysis.folder in path.parents:
                problems.add(place, f"the input {path} is an outdated output of it. Move it")
    if project.report.is_file() and b"adaptrace report" not in project.report.read_bytes():
        problems.add(
            "results", f"{project.report} is not adaptrace's. Move it, or choose another folder"
        )
