"""Each layer of the package imports only the layers below it."""

import re

from adaptrace.shipped import PACKAGE

LAYERS = [
    {
        "array_types",
        "batching",
        "errors",
        "settings",
        "shipped",
        "jobs",
        "locks",
        "kernel_cache",
        "plotting",
        "formats",
        "genetics",
        "stats",
    },
    {"population", "features", "orthologs"},
    {"mk", "codon", "gamma", "expression"},
    {"evidence", "comparison"},
    {"demo", "report", "config", "api", "check", "cli", "__init__", "__main__"},
]
HEIGHT = {name: height for height, names in enumerate(LAYERS) for name in names}


def test_imports_point_down_and_never_at_snakemake():
    for path in PACKAGE.rglob("*.py"):
        own, text = path.relative_to(PACKAGE).parts[0].removesuffix(".py"), path.read_text()
        imported = re.findall(r"^\s*from adaptrace\.(\w+)", text, re.MULTILINE)
        assert all(HEIGHT[name] <= HEIGHT[own] for name in imported), path
        assert HEIGHT[own] != 2 or not (LAYERS[2] - {own}).intersection(imported), path
        assert own == "cli" or not re.search(r"(from|import) snakemake", text), path
