"""Measures sections of docs/performance.md, and rewrites each between its markers: report.py WORK [SECTION...]."""

import os
import pathlib
import re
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
        before, _, after = re.split(rf"(?<=<!-- {name} -->\n)(.*?)(?=<!-- end -->)", PAGE.read_text(), flags=re.S)
        PAGE.write_text(f"{before}{figures}\n{after}")


if __name__ == "__main__":
    main(*sys.argv[1:])
