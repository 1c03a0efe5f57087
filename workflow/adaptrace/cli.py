"""The `adaptrace` command: checks a configuration, then hands it to Snakemake."""

import argparse
import gc
import json
import sys
import tempfile
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NoReturn

import yaml

from adaptrace.comparison.settings import PAPERS
from adaptrace.config.describe import Key, keys_of, starter
from adaptrace.config.document import defaults, read_config
from adaptrace.config.loading import load
from adaptrace.config.methods import METHODS
from adaptrace.config.papers import NAMES, NOT_AT_HAND, paper_configs
from adaptrace.errors import UserError, suggestion
from adaptrace.formats.files import write_text
from adaptrace.locks import lock_run
from adaptrace.shipped import DEMO, PROFILES, SNAKEFILE, shipped_configs

_PREVIEWS = {"-n", "-np", "--dry-run", "--dryrun"}
_USUAL_OPTIONS = {*_PREVIEWS, "--cores", "-c", "--keep-going"}  # known without loading Snakemake
_TAKE_A_PATH = {"--configfile", "--profile", "--workflow-profile", "--mirror", "--directory", "-d"}


def main(arguments: Sequence[str] | None = None) -> None:
    gc.disable()  # until Snakemake starts: searching new modules for garbage is slow
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    config = _take_config(arguments) if arguments[:1] == ["run"] else None
    papers = _take_papers(arguments) if arguments[:1] == ["reproduce"] else []
    parser = _parser()
    options, for_snakemake = parser.parse_known_args(arguments)
    try:
        if options.command == "init":
            if for_snakemake:
                parser.error(f"unrecognized arguments: {' '.join(for_snakemake)}")
            _init(options.method, options.file)
        elif options.command == "check":
            _check(_find_config(parser.parse_args(arguments).config))
        elif options.command == "run":
            _run(_find_config(config), options.mirror, for_snakemake)
        elif options.command == "reproduce":
            _reproduce(papers, options, for_snakemake)
        else:
            _shortcut(options.command.replace("-", "_"), options, for_snakemake)
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")


def _take_config(arguments: list[str]) -> str | None:
    """Remove the configuration from the words after `run`. The rest may be Snakemake's."""
    for place, (before, word) in enumerate(pairwise(arguments), 1):
        looks_like_one = word.endswith((".yaml", ".yml")) or word in shipped_configs()
        if not word.startswith("-") and (
            place == 1 or (looks_like_one and before not in _TAKE_A_PATH)
        ):
            return arguments.pop(place)
    return None


def _take_papers(arguments: list[str]) -> list[str]:
    """Remove the papers from the words after `reproduce`: those that come first, and known ones."""
    places: list[int] = []
    for place, (before, word) in enumerate(pairwise(arguments), 1):
        is_leading = place == len(places) + 1 and not word.startswith("-")
        if is_leading or (word in NAMES and before not in {*_TAKE_A_PATH, "--results"}):
            places.append(place)
    return [arguments.pop(place - taken) for taken, place in enumerate(places)]


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("adaptrace", description="Find natural selection in genomes.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    run = commands.add_parser(
        "run",
        help="run a configuration, or the demo",
        usage="adaptrace run [CONFIG] [--mirror DIR] [Snakemake options]",
        description="Run a configuration on all cores; without CONFIG, the demo. CONFIG is a YAML "
        f"file, or the name of one that ships with adaptrace: {', '.join(shipped_configs())}.",
        allow_abbrev=False,
    )
    check = commands.add_parser(
        "check", help="list the problems of a configuration's inputs, and estimate its cost"
    )
    check.add_argument("config", metavar="CONFIG", help="a YAML file, or a shipped one's name")
    reproduce = commands.add_parser(
        "reproduce",
        help="reproduce the papers, and compare with their published values",
        usage="adaptrace reproduce [PAPER...] [--mirror DIR] [--full] [--results DIR] "
        "[Snakemake options]",
        description=f"Run these papers, or all five: {', '.join(PAPERS)}. These need files that "
        f"you fetch by hand, and list them: {', '.join(NOT_AT_HAND)}.",
        allow_abbrev=False,
    )
    for own in (run, reproduce):
        own.add_argument(
            "--mirror", type=Path, metavar="DIR", help="find downloads here, by checksum"
        )
    reproduce.add_argument("--full", action="store_true", help="simulate at the papers' sizes")
    reproduce.add_argument(
        "--results", default=defaults().results, metavar="DIR", help="default: %(default)s"
    )
    init = commands.add_parser("init", help="write a commented configuration to start from")
    init.add_argument("method", type=lambda name: name.replace("-", "_"), choices=METHODS)
    init.add_argument("file", type=Path, nargs="?", help="default: METHOD.yaml")
    for name, method in METHODS.items():
        shortcut = commands.add_parser(
            name.replace("_", "-"),
            help=method.summary,
            description=f"{name}: {method.summary}. Other options go to Snakemake.",
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        shortcut.add_argument(
            "--results", default=defaults().results, metavar="DIR", help="default: %(default)s"
        )
        shortcut.add_argument(
            "--name", default=name, help="the folder under DIR; default: %(default)s"
        )
        shortcut.add_argument(
            "--seed", type=int, default=defaults().seed, help="default: %(default)s"
        )
        for section, model in (("inputs", method.inputs), ("settings", method.settings)):
            group = shortcut.add_argument_group(section)
            for key in keys_of(model):
                if (section, key.name) != ("settings", "regimes"):  # the input takes both forms
                    _add_flag(group, section, key)
    return parser


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> NoReturn:
        from importlib.metadata import version  # noqa: PLC0415 - slow to import, and seldom needed

        print(f"adaptrace {version('adaptrace')}")
        parser.exit()


def _add_flag(group: argparse._ArgumentGroup, section: str, key: Key) -> None:
    flag = f"--{key.name.replace('_', '-')}"
    text = key.help if key.default in ("", "{}") else f"{key.help} Default: {key.default}."
    options: dict[str, Any] = {"metavar": "FILE" if section == "inputs" else "VALUE"}
    if key.choices:
        options = {"metavar": "{" + ",".join(key.choices) + "}"}
    if key.default in ("true", "false"):
        options = {"action": argparse.BooleanOptionalAction}
    if key.container:
        options |= {"nargs": "+", "action": "extend"}
    if key.container is dict:
        options |= {"type": _pair, "metavar": "NAME=VALUE"}
    if (section, key.name) == ("inputs", "features"):
        flag, text = (
            "--feature",
            "A feature of genes: NAME=TABLE, or NAME='{table: TABLE, column: ...}'.",
        )
    group.add_argument(
        flag,
        dest=f"{section}.{key.name}",
        required=key.required,
        help=text.replace("%", "%%"),
        **options,
    )


def _pair(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    try:
        if equals:
            return name, yaml.safe_load(value) if value.startswith(("{", "[")) else value
    except yaml.YAMLError:
        pass
    raise argparse.ArgumentTypeError(
        f"expected NAME=VALUE or NAME='{{key: value}}', found {text!r}"
    )


def _init(method: str, file: Path | None) -> None:
    file = file or Path(f"{method}.yaml")
    if file.exists():
        raise UserError(f"{file} exists already.\nName another file: adaptrace init {method} FILE")
    file.write_text(starter(method), encoding="utf-8")
    print(f"Wrote {file}. Edit it, then: adaptrace run {file}")


def _find_config(name: str | None) -> Path:
    if name is None:
        return DEMO
    return Path(name) if Path(name).is_file() else shipped_configs().get(name, Path(name))


def _read_analyses(file: Path) -> dict[str, Any]:
    values = read_config(file)
    if set(values) <= {"results", "seed", "mirror"}:
        raise UserError(f"{file} has no `analyses`.\nStart from `adaptrace init METHOD`.")
    return values


def _check(file: Path) -> NoReturn:
    from adaptrace.check.project import check  # noqa: PLC0415 - slow to import

    gc.enable()
    sys.exit(bool(check(_read_analyses(file), file, lambda line: print(line, flush=True))))


def _run(file: Path, mirror: Path | None, for_snakemake: list[str]) -> NoReturn:
    _check_snakemake_options(for_snakemake, ["--mirror"])
    values = _read_analyses(file)
    overrides = {"mirror": str(mirror.absolute())} if mirror else {}
    load(values | overrides, file)
    _launch(file, overrides, for_snakemake)


def _reproduce(names: list[str], options: argparse.Namespace, for_snakemake: list[str]) -> NoReturn:
    _check_snakemake_options(for_snakemake, ["--mirror", "--full", "--results"])
    include = paper_configs(names, options.full)
    paths = {"results": options.results, "mirror": options.mirror}
    overrides = {key: str(Path(path).absolute()) for key, path in paths.items() if path}
    load(overrides | {"include": include})
    _launch(None, overrides | {"include": json.dumps(include)}, for_snakemake)


def _shortcut(method: str, options: argparse.Namespace, for_snakemake: list[str]) -> NoReturn:
    """The configuration is kept with the results, where `adaptrace run` can take it up again."""
    entry: dict[str, Any] = {"method": method, "inputs": {}, "settings": {}}
    models = {"inputs": METHODS[method].inputs, "settings": METHODS[method].settings}
    flags = []
    for section, model in models.items():
        for key in keys_of(model):
            flags.append(f"--{key.name.replace('_', '-')}")
            if (value := getattr(options, f"{section}.{key.name}", None)) is not None:
                entry[section][key.name] = dict(value) if key.container is dict else value
    _check_snakemake_options(for_snakemake, flags)
    project = load(
        {"results": options.results, "seed": options.seed, "analyses": {options.name: entry}}
    )
    analysis = project.analyses[options.name]
    for section in models:
        entry[section] = getattr(analysis, section).model_dump(mode="json", exclude_unset=True)
    values = {
        "results": str(project.results),
        "seed": project.seed,
        "analyses": {options.name: entry},
    }
    is_preview = _PREVIEWS.intersection(for_snakemake)
    if not is_preview:
        lock_run(project.work)  # a live run's jobs may still read the file
    file = Path(tempfile.mkdtemp() if is_preview else analysis.folder, "command.yaml")
    write_text(file, yaml.safe_dump(values, sort_keys=False))
    _launch(file, {}, for_snakemake)


def _check_snakemake_options(words: list[str], own_flags: list[str]) -> None:
    """A misspelt flag of ours would otherwise be answered with Snakemake's whole usage text."""
    if _USUAL_OPTIONS.issuperset(word for word in words if word.startswith("-")):
        return
    from snakemake.cli import get_argument_parser  # noqa: PLC0415 - slow to import

    unknown = get_argument_parser().parse_known_args(words)[1]
    if flags := [word.split("=")[0] for word in unknown if word.startswith("-")]:
        raise UserError(f"There is no option {flags[0]}.\n{suggestion(flags[0], own_flags)}")


def _with_shipped_profiles(words: list[str]) -> list[str]:
    """`--profile slurm` means ours, unless Snakemake knows one of the user's by that name."""
    words = [
        part
        for word in words
        for part in (word.split("=", 1) if word.startswith("--profile=") else [word])
    ]
    for place, (before, name) in enumerate(pairwise(words), 1):
        if before == "--profile" and name in (path.name for path in PROFILES.iterdir()):
            from snakemake.cli import get_profile_dir  # noqa: PLC0415 - slow to import

            words[place] = name if get_profile_dir(name) else str(PROFILES / name)
    return words


def _launch(file: Path | None, overrides: dict[str, str], for_snakemake: list[str]) -> NoReturn:
    command = []
    if file:
        command += ["--configfile", str(file.absolute())]
    if not {*_PREVIEWS, "--verbose"}.intersection(for_snakemake):
        command += ["--quiet", "rules", "host"]
    if pairs := [f"{key}={value}" for key, value in overrides.items()]:
        # Snakemake reads only the last --config, so ours join the user's.
        if not {"--config", "-C"}.intersection(for_snakemake):
            command += ["--config", *pairs]
        for_snakemake = [
            part
            for word in for_snakemake
            for part in ([word, *pairs] if word in ("--config", "-C") else [word])
        ]
    command += ["--snakefile", str(SNAKEFILE), *_with_shipped_profiles(for_snakemake)]
    from snakemake.cli import main as snakemake  # noqa: PLC0415 - slow to import

    gc.freeze()
    gc.enable()
    snakemake(command)
    sys.exit()
