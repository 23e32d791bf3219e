"""`noiselevel init`, which makes a study's folder, and `noiselevel run`, which runs it."""

import argparse
import gc
import runpy
import sys
from collections.abc import Callable
from pathlib import Path

from noiselevel.pipeline.settings.reading import default_files, read_layers

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the whole workflow inside the package. A checkout has it around the package.
HOME = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parents[1]


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    init = add(
        "init",
        help="write a commented config.yaml for a new study",
        description="Write a new study's config.yaml, and any table that it reads.",
    )
    init.add_argument(
        "directory", type=Path, metavar="DIR", help="the study's folder, which is made if need be"
    )
    init.add_argument(
        "--example",
        choices=sorted(file.stem for file in HOME.glob("examples/*.yaml")),
        metavar="NAME",
        help="start from one of these studies in place of the default one: %(choices)s",
    )
    init.set_defaults(act=_init)

    run = add(
        "run",
        help="run the study that config.yaml describes",
        usage="noiselevel run [-d DIR] [--profile PROFILE] [snakemake options]",
        description="Run the packaged workflow on config.yaml, by default with all cores.",
        epilog="Any other option goes to Snakemake, such as --dry-run, --cores 4, --sdm conda "
        "or --report report.html --report-after-run.",
        allow_abbrev=False,
    )
    run.add_argument(
        "-d",
        "--directory",
        type=Path,
        default=Path(),
        metavar="DIR",
        help="the study's folder; default: the current one",
    )
    run.add_argument(
        "--profile",
        help="run on a cluster: slurm, generic (for PBS, SGE and LSF) or a Snakemake profile",
    )
    run.add_argument(
        "--configfile",
        "--configfiles",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="settings that override config.yaml; a later file overrides an earlier one",
    )
    run.add_argument(
        "-C",
        "--config",
        nargs="*",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="settings that override every file",
    )
    run.set_defaults(act=_run)


def _init(options: argparse.Namespace) -> None:
    directory, example = options.directory, options.example
    config = directory / "config.yaml"
    if config.exists():
        sys.exit(f"noiselevel: {config} already exists, and was left as it is")
    source = HOME / (f"examples/{example}.yaml" if example else "config.yaml")
    populations = read_layers([source], []).get("populations", [])
    files = {directory / p["file"]: source.parent / p["file"] for p in populations if "file" in p}
    for copy, original in files.items():
        if copy.exists() and copy.read_bytes() != original.read_bytes():
            sys.exit(f"noiselevel: the example needs its own {copy}, and that name is taken")
    directory.mkdir(parents=True, exist_ok=True)
    for copy, original in (files | {config: source}).items():
        copy.write_bytes(original.read_bytes())
    beside = "".join(f", with {copy.name} beside it" for copy in files)
    print(f"Wrote {config}{beside}. Edit it, then use `noiselevel run` in that folder.")


def _run(options: argparse.Namespace) -> None:
    from noiselevel.pipeline.settings.schema import load

    directory = options.directory
    if not ((directory / "config.yaml").is_file() or options.configfile):
        sys.exit(f"noiselevel: {directory} has no config.yaml; make one with `noiselevel init DIR`")
    # Snakemake would meet some of these faults before the workflow does, with a traceback.
    files = [*default_files(HOME, directory), *options.configfile]
    load(read_layers(files, options.config), directory)
    arguments = ["--configfile", *options.configfile] if options.configfile else []
    arguments += ["--config", *options.config] if options.config else []
    arguments += ["--snakefile", HOME / "Snakefile", "--directory", directory]
    if options.profile is None:
        arguments += ["--cores", "all"]
    else:
        packaged = HOME / "profiles" / options.profile.removeprefix("profiles/")
        own = Path(options.profile).exists() or not packaged.is_dir()
        arguments += ["--profile", options.profile if own else packaged]
    # As `python -m snakemake` would, but without loading the settings' libraries a second time.
    gc.set_threshold(100_000)  # the default would search their objects again and again
    sys.argv[1:] = [*map(str, arguments), *options.extra]
    runpy.run_module("snakemake", run_name="__main__", alter_sys=True)
