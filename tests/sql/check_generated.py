#!/usr/bin/env python3
"""Compares Weir with SQLite on seeded queries over seeded tables and changelogs.

Each query runs in streaming and in batch mode, at parallelism 1 and 3, with tiny and full batches, and with and
without mini-batches. The table that its changelog leaves must be SQLite's answer every time.
"""

import argparse
import csv
import itertools
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from generated_queries import DISORDER_SECONDS, QueryGenerator, Row, random_changes, random_events
from generated_subqueries import SubqueryGenerator

Table = Counter[tuple[str, ...]]
TIMEOUT_SECONDS = 120


class Mismatch(Exception):
    pass


def as_text(row: Row) -> tuple[str, ...]:
    return tuple("" if cell is None else str(cell) for cell in row)


def file_table(name: str, path: Path, extra_columns: str = "") -> str:
    options = "'format' = 'csv', 'csv.null-literal' = ''" if path.suffix == ".csv" else "'format' = 'debezium-json'"
    return (
        f"CREATE TABLE {name} (k BIGINT, v BIGINT, s STRING{extra_columns})"
        f" WITH ('connector' = 'filesystem', 'path' = '{path}', {options});\n"
    )


def write_csv(path: Path, rows: list[Row]) -> Path:
    path.write_text("".join(",".join(as_text(row)) + "\n" for row in rows), encoding="utf-8")
    return path


def debezium_event(before: Row | None, after: Row | None) -> str:
    images = [dict(zip("kvs", row, strict=True)) if row else None for row in (before, after)]
    operation = "u" if before and after else "c" if after else "d"
    return json.dumps({"op": operation, "before": images[0], "after": images[1]}) + "\n"


def create_tables(rng: random.Random, folder: Path, database: sqlite3.Connection) -> dict[str, str]:
    """Writes the tables and gives each mode's DDL. Batch mode reads what a changelog leaves."""
    ddl = {"streaming": "", "batch": ""}
    watermark = f"WATERMARK FOR ts AS ts - INTERVAL '{DISORDER_SECONDS}' SECOND"
    time = f", sec BIGINT, ts AS TO_TIMESTAMP_LTZ(sec, 0), {watermark}"
    plain_time = f", sec BIGINT, ts AS TO_TIMESTAMP(FROM_UNIXTIME(sec)), {watermark}"
    for mode in ddl:
        ddl[mode] += file_table("plain1", folder / "events1.csv", plain_time)
    for name in ("events1", "events2"):
        rows = random_events(rng)
        database.execute(f"CREATE TABLE {name} (k, v, s, ts)")
        database.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?)", rows)
        for mode in ddl:
            ddl[mode] += file_table(name, write_csv(folder / f"{name}.csv", rows), time)
    for name in ("changes1", "changes2"):
        changes, rows = random_changes(rng)
        database.execute(f"CREATE TABLE {name} (k, v, s)")
        database.executemany(f"INSERT INTO {name} VALUES (?, ?, ?)", rows)
        log = folder / f"{name}.json"
        log.write_text("".join(itertools.starmap(debezium_event, changes)), encoding="utf-8")
        ddl["streaming"] += file_table(name, log)
        ddl["batch"] += file_table(name, write_csv(folder / f"{name}.csv", rows))
    return ddl


def configurations() -> Iterator[dict[str, str]]:
    for mode, parallelism, tiny, mini in itertools.product(("streaming", "batch"), "13", (False, True), (False, True)):
        if mini and mode == "batch":
            continue
        options = {"execution.runtime-mode": mode, "parallelism.default": parallelism, "table.local-time-zone": "UTC"}
        if tiny:
            options["weir.batch.max-rows"] = "2"
            options["pipeline.auto-watermark-interval"] = "0 ms"  # A watermark after each row.
        if mini:
            options["table.exec.mini-batch.enabled"] = "true"
            options["table.exec.mini-batch.allow-latency"] = "1s"
            options["table.exec.mini-batch.size"] = "7"
        yield options


def final_table(output: str, streaming: bool) -> Table:
    table: Table = Counter()
    for fields in list(csv.reader(output.splitlines()))[1:]:
        row = tuple(fields[1:] if streaming else fields)
        table[row] += -1 if streaming and fields[0].startswith("-") else 1
        if table[row] < 0:
            raise Mismatch(f"retracted a row that was not there: {row}")
    return +table


def run_weir(weir: Path, script: str, streaming: bool) -> Table:
    command = [str(weir), "sql", "--output", "csv", "-e", script]
    try:
        done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=TIMEOUT_SECONDS, check=False)
    except subprocess.TimeoutExpired as error:
        raise Mismatch("did not finish") from error
    if done.returncode != 0:
        raise Mismatch(f"exit status {done.returncode}: {done.stderr.strip()}")
    return final_table(done.stdout, streaming)


def check_seed(weir: Path, seed: int, folder: Path, subqueries: bool) -> bool:
    rng = random.Random(seed)
    database = sqlite3.connect(":memory:")
    ddl = create_tables(rng, folder, database)
    generator = SubqueryGenerator if subqueries or seed % 8 == 7 else QueryGenerator
    query = generator(rng).query(rng.choice([0, 1, 1, 2, 2, 3]))
    expected = Counter(map(as_text, database.execute(query.sqlite)))
    for options in configurations():
        mode = options["execution.runtime-mode"]
        script = "".join(f"SET '{key}' = '{value}';\n" for key, value in options.items()) + ddl[mode] + query.weir
        try:
            actual = run_weir(weir, script, mode == "streaming")
            if actual != expected:
                raise Mismatch(f"missing {list(expected - actual)[:5]}, unexpected {list(actual - expected)[:5]}")
        except Mismatch as problem:
            (folder / "failed.sql").write_text(script + ";\n", encoding="utf-8")
            print(f"FAIL seed {seed}: {problem}\n  {options}\n  {query.weir}", flush=True)
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", type=Path, required=True, help="the binary")
    parser.add_argument("--seeds", type=int, default=100, help="how many seeds to run")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--subqueries", action="store_true", help="nested, correlated subqueries only")
    parser.add_argument("--keep", type=Path, help="a folder for the last seed's tables and the last failed script")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
        passed = sum(check_seed(arguments.weir.resolve(), seed, folder, arguments.subqueries) for seed in seeds)
    print(f"{passed} passed, {len(seeds) - passed} failed")
    return 0 if passed == len(seeds) else 1


if __name__ == "__main__":
    sys.exit(main())
