"""Run the benchmarks, and put what each prints between its markers in docs/results.md."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
PAGE = HERE.parent / "docs" / "results.md"
BLOCK = re.compile(r"(<!-- (\w+\.py[^>]*?) -->\n).*?(<!-- end -->)", re.DOTALL)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="benchmarks to run, such as latency.py; default all")
    parser.add_argument("--worlds", help="a folder of further world files")
    args = parser.parse_args()
    for marker in [block[2] for block in BLOCK.finditer(PAGE.read_text())]:
        script, *options = marker.split()
        if args.names and script not in args.names:
            continue
        if args.worlds and script in (
            "pilot.py",
            "heights.py",
            "search.py",
            "graph.py",
            "commands.py",
            "cameras.py",
            "speed.py",
        ):
            options += ["--worlds", args.worlds]
        text = subprocess.run(
            [sys.executable, HERE / script, *options], stdout=subprocess.PIPE, text=True, check=True
        ).stdout
        print(text)
        PAGE.write_text(
            BLOCK.sub(
                lambda block, m=marker, t=text: block[1] + t + block[3] if block[2] == m else block[0], PAGE.read_text()
            )
        )


if __name__ == "__main__":
    main()
