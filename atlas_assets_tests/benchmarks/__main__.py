"""Runs the benchmarks: `python -m atlas_assets_tests.benchmarks [TOPIC...] [--scale 0.1]`.

Each topic is a module here with `run(report, scale)`. Scale 1 is the size that the targets are set for.
"""

import argparse
import importlib
import os
import pkgutil
import platform


def report(work, measured, unit, target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    figure = f"{measured:,.0f}" if abs(measured) >= 100 else f"{measured:.3g}"
    print(f"| {work} | {figure} {unit} | {target} | {verdict} |", flush=True)


def main():
    for name in [name for name in os.environ if name.startswith("ATLAS_") and not name.startswith("ATLAS_TEST_")]:
        del os.environ[name]
    names = [info.name for info in pkgutil.iter_modules([os.path.dirname(__file__)]) if not info.name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC")
    parser.add_argument("--scale", type=float, default=1.0)
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(names):
        parser.error(f"unknown topic {', '.join(unknown)}: use any of {', '.join(names)}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, scale {arguments.scale}")
    for name in arguments.topics or names:
        if run := getattr(importlib.import_module(f"{__package__}.{name}"), "run", None):
            print(f"\n## {name}\n\n| Work | Measured | Target | |\n|---|---|---|---|", flush=True)
            run(report, arguments.scale)


if __name__ == "__main__":
    main()
