"""Measures sections of docs/performance.md, and rewrites each between its markers: report.py WORK [SECTION...]."""

import os
import pathlib
import sys

import sections

PAGE = pathlib.Path(__file__).resolve().parent.parent / "docs/performance.md"


def main(work: str, *names: str) -> None:
    known = {section.__name__: section for section in sections.ALL}
    if not set(names) <= set(known):
        sys.exit(f"the sections are: {', '.join(known)}")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Flink's print sink writes here.
    for name in names or known:
        figures = known[name](pathlib.Path(work))
        print(f"{name}:\n{figures}\n", file=sys.stderr, flush=True)
        before, marker, rest = PAGE.read_text().partition(f"<!-- {name} -->\n")
        PAGE.write_text(f"{before}{marker}{figures}\n{rest[rest.index('<!-- end -->') :]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
