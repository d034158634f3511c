"""The benchmark's data and queries, and how one statement is timed on each engine."""

import dataclasses
import pathlib
import re
import subprocess
import sys
import tempfile
import time

import compare

HERE = pathlib.Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
LARGE, SMALL = 10_000_000, 1_000_000


@dataclasses.dataclass
class Cost:
    seconds: float
    megabytes: float


def queries(file: str = "queries.sql") -> dict[str, str]:
    return dict(re.findall(r"^-- (\w+): .*\n([^;]*);", (HERE / file).read_text(), re.M))


def data_folder(work: pathlib.Path, events: int) -> pathlib.Path:
    folder = work / f"events-{events}"
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        subprocess.run([sys.executable, HERE / "generate.py", draft, str(events)], check=True)
        draft.rename(folder)
    subprocess.run(["cat", *folder.glob("*/*")], stdout=subprocess.DEVNULL, check=True)  # Fills the page cache.
    return folder


def tables(folder: pathlib.Path) -> list[str]:
    return (HERE / "tables.sql").read_text().replace("${DIR}", str(folder)).split(";")[:-1]


def into(sql: str, options: str = "'connector' = 'blackhole'") -> str:
    return f"CREATE TABLE target WITH ({options}) AS {sql}"


def with_settings(statements: list[str], changed: dict[str, str] | None = None) -> list[str]:
    settings = compare.SETTINGS | (changed or {})
    return [*(f"SET '{key}' = '{value}'" for key, value in settings.items()), *statements]


def cost_of(command: list[str]) -> Cost:
    """Of a whole process. A child of Python's would inherit its peak memory, so `time` comes between."""
    with tempfile.NamedTemporaryFile("r") as peak:
        began = time.perf_counter()
        timed = ["/usr/bin/time", "-f", "%M", "-o", peak.name, *command]
        subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return Cost(time.perf_counter() - began, int(peak.read()) / 1024)


def run_weir(statements: list[str], changed: dict[str, str] | None = None, one_core: bool = False) -> Cost:
    script = ";\n".join(with_settings(statements, changed))
    return cost_of([*(["taskset", "-c", "0"] if one_core else []), str(BUILD / "weir"), "sql", "-e", script])


def flink_live_heap(statements: list[str]) -> float:
    """The most megabytes that survive a full collection while the job runs."""
    from pyflink.java_gateway import get_gateway

    runtime = get_gateway().jvm.java.lang.Runtime.getRuntime()
    ended = compare.flink_environment(statements)[1].get_job_client().get_job_execution_result()
    most = 0
    while not ended.done():
        runtime.gc()
        most = max(most, runtime.totalMemory() - runtime.freeMemory())
        time.sleep(0.2)
    return most / 2**20
