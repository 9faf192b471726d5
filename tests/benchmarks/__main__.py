"""Measures planning and translation. Further snapshot folders may be given."""

import argparse
import tempfile
from pathlib import Path

from benchmarks import quality, scale, translation

PARTS = ("reference", "shapes", "playbook", "translation")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("snapshots", nargs="*", type=Path, help="further snapshot folders to plan")
    parser.add_argument("--only", choices=(*PARTS, "snapshots"), action="append", help="run just this part")
    arguments = parser.parse_args()
    if missing := [str(folder) for folder in arguments.snapshots if not folder.exists()]:
        parser.error(f"no such snapshot: {', '.join(missing)}")
    parts = arguments.only or PARTS
    if arguments.snapshots:
        quality.snapshots_table(arguments.snapshots)
    with tempfile.TemporaryDirectory() as name:
        if "reference" in parts and quality.has_reference_tools():
            quality.reference_table(Path(name, "reference"))
        elif "reference" in parts:
            print("The reference clusters are skipped: their generator, ../shared/tools, is not there.")
        if "shapes" in parts:
            quality.shapes_table(Path(name, "shapes"))
        if "playbook" in parts:
            scale.playbook_table(Path(name))
    if "translation" in parts:
        print("\n## Translation\n")
        translation.run()


if __name__ == "__main__":
    main()
