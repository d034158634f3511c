#!/usr/bin/env python3
"""Runs the streaming conformance queries under simulated faults and rescaling, through `weir simulate`."""

import argparse
import os
import pathlib
import re
import subprocess
import sys
import zlib

import slt

CASES = pathlib.Path(__file__).resolve().parent / "cases"
STATEFUL = ["changelog", "joins", "over", "patterns", "planning", "relational", "reported", "windows"]
# Whether a row is late depends on when the other subtasks' watermarks arrive, so these have no one answer in parallel.
RACES_WITH_WATERMARK = {
    "late_row_is_left_out_of_window_top_n",
    "late_row_may_start_a_session_that_overlaps_a_closed_one",
    "order_by_drops_rows_older_than_one_already_emitted",
    "over_window_drops_rows_older_than_one_already_emitted",
}


class Simulator:
    """Stands in for an engine in `slt.execute`."""

    def __init__(self, binary: str, first_seed: int, seeds: int) -> None:
        self.command = [os.path.abspath(binary), "simulate", "--seed", str(first_seed), "--seeds", str(seeds)]

    def run(self, config: dict[str, str], statements: list[str], folder: pathlib.Path):
        # A table's path goes into its operators' ids, so only a relative one gives the same runs every time.
        script = slt.write_script(config, [sql.replace(str(folder), ".") for sql in statements], folder).name
        return subprocess.run([*self.command, "-f", script], cwd=folder, capture_output=True, text=True, timeout=600)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", required=True, metavar="BINARY")
    parser.add_argument("--seeds", type=int, default=3, help="how many for each query")
    parser.add_argument("-k", default="", metavar="REGEX", help="only the cases whose name matches")
    args = parser.parse_args()
    passed = failed = 0
    for name in STATEFUL:
        for case in slt.parse((CASES / f"{name}.slt").read_text().split("\n")):
            if case.kind != "query" or "streaming" not in case.modes() or not re.search(args.k, case.name):
                continue
            if case.name in RACES_WITH_WATERMARK:
                continue
            # Each query meets other faults.
            simulator = Simulator(args.weir, zlib.crc32(case.name.encode()), args.seeds)
            done = slt.execute(simulator, case, "streaming")
            if done.returncode == 0:
                passed += 1
            else:
                failed += 1
                said = (done.stdout + done.stderr).strip()[-600:]
                print(f"FAIL {name}.slt:{case.name}: status {done.returncode}: {said}", flush=True)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
