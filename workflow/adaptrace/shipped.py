"""The files that ship beside the package: in a checkout above it, in a wheel inside it."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
ROOT = PACKAGE / "_repo" if (PACKAGE / "_repo").is_dir() else PACKAGE.parents[1]
SNAKEFILE = ROOT / "workflow" / "Snakefile"
SCRIPTS = ROOT / "scripts"
CONFIGS = ROOT / "config"
RESOURCES = ROOT / "resources"
DEMO = CONFIGS / "config.yaml"
DEFAULTS = CONFIGS / "defaults.yaml"
COSTS = CONFIGS / "costs.yaml"
PROFILES = ROOT / "workflow" / "profiles"


def shipped_configs() -> dict[str, Path]:
    """The examples and papers, by the name that `adaptrace run` knows them by."""
    return {path.stem: path for path in sorted(CONFIGS.glob("*/**/*.yaml"))}


def is_shipped(path: Path) -> bool:
    return path.resolve() in {DEMO, *shipped_configs().values()}
