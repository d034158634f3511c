"""Runs clang-tidy on a build folder's translation units, skipping those that have passed unchanged."""

import concurrent.futures
import hashlib
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys

TIDY = "clang-tidy-16"
CONFIG = pathlib.Path(".clang-tidy").resolve()


def target_of(unit: dict[str, str]) -> str:
    """The part or program, from an object's path such as libweir_core.a.p/x.o."""
    return re.sub(r"^libweir_|(\.a)?\.p$", "", pathlib.Path(unit["output"]).parent.name)


def check(unit: dict[str, str], passed: pathlib.Path) -> str:
    """What clang-tidy objects to."""
    flags = [flag for flag in shlex.split(unit["command"]) if re.match(r"-(I|D|isystem|std=|pthread)", flag)]
    text = subprocess.run(
        ["clang++-16", *flags, "-E", "-P", "-C", unit["file"]], cwd=unit["directory"], capture_output=True, check=False
    ).stdout
    stamp = passed / hashlib.sha256(CONFIG.read_bytes() + text).hexdigest()
    if stamp.exists():
        return ""
    done = subprocess.run(
        [TIDY, "--quiet", f"--config-file={CONFIG}", unit["file"], "--", *flags],
        cwd=unit["directory"],
        capture_output=True,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        return done.stdout or done.stderr or f"{TIDY} failed on {unit['file']}"
    stamp.touch()
    return ""


def main(build: str, cache: str, *targets: str) -> int:
    passed = pathlib.Path(cache)
    passed.mkdir(parents=True, exist_ok=True)
    units = json.loads(pathlib.Path(build, "compile_commands.json").read_text())
    if unknown := set(targets) - {target_of(unit) for unit in units}:
        sys.exit(f"no such part or suite: {', '.join(sorted(unknown))}")
    units = [unit for unit in units if not targets or target_of(unit) in targets]
    faulty = 0
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        for objections in filter(None, pool.map(lambda unit: check(unit, passed), units)):
            print(objections, flush=True)
            faulty += 1
    print(f"clang-tidy: {faulty} of {len(units)} translation units have faults")
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
