#!/usr/bin/env python3
"""Checks `weir sql` as a user meets it: its flags and formats, the prompt at a terminal, and resuming a job."""

import argparse
import collections
import contextlib
import json
import os
import pathlib
import pty
import re
import select
import signal
import subprocess
import sys
import tempfile
import termios
import time
import traceback

PATIENCE_S = 60
ROOT = pathlib.Path(__file__).resolve().parents[2]
COUNTS = "SELECT s, COUNT(*) AS n FROM (VALUES ('a'), ('b'), ('a')) AS t (s) GROUP BY s"
ENDLESS = "CREATE TABLE endless (n INT) WITH ('connector' = 'datagen', 'rows-per-second' = '50');"


class Client:
    def __init__(self, binary: str, folder: pathlib.Path) -> None:
        self.command = [binary, "sql", "-D", "parallelism.default=1", "-D", "table.local-time-zone=UTC"]
        self.folder = folder

    def run(self, *arguments: str, status: int = 0, stdin: str = "") -> subprocess.CompletedProcess:
        command = [*self.command, *arguments]
        done = subprocess.run(command, cwd=self.folder, input=stdin, text=True, capture_output=True, timeout=PATIENCE_S)
        assert done.returncode == status, f"exit status {done.returncode}: {done.stderr}"
        return done

    @contextlib.contextmanager
    def started(self, *arguments: str):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*self.command, *arguments], cwd=self.folder, **pipes) as process:
            try:
                yield process
            finally:
                process.kill()

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return name

    def lines_in(self, table: str) -> list[str]:
        parts = (self.folder / table).glob("[!._]*")
        return sorted(line for part in parts for line in part.read_text().splitlines())


class Terminal:
    """The prompt, on a pseudo-terminal."""

    def __init__(self, client: Client) -> None:
        self.unread = ""
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.chdir(client.folder)
            os.execve(client.command[0], client.command, {**os.environ, "HOME": str(client.folder), "TERM": "xterm"})

    def __enter__(self):
        self.expect("weir> ")
        return self

    def __exit__(self, *_) -> None:
        os.kill(self.pid, signal.SIGKILL)
        os.waitpid(self.pid, 0)
        os.close(self.fd)

    def expect(self, wanted: str) -> str:
        deadline = time.monotonic() + PATIENCE_S
        while wanted not in self.unread:
            ready = select.select([self.fd], [], [], max(0, deadline - time.monotonic()))[0]
            assert ready, f"no {wanted!r} in {self.unread[-500:]!r}"
            self.unread += os.read(self.fd, 65536).decode(errors="replace")
        before, _, self.unread = self.unread.partition(wanted)
        return before

    def await_reading(self) -> None:
        """The line editor shows its prompt a moment before it reads, and Ctrl-C interrupts only the read."""
        deadline = time.monotonic() + PATIENCE_S
        status = pathlib.Path(f"/proc/{self.pid}/status")
        while termios.tcgetattr(self.fd)[3] & termios.ICANON or "State:\tS" not in status.read_text():
            assert time.monotonic() < deadline, "the prompt does not read"
            os.sched_yield()

    def type(self, keys: str, until: str = "weir> ") -> str:
        os.write(self.fd, keys.encode())
        return self.expect(until)


def check_csv_tells_null_from_empty(client):
    query = "SELECT CAST(NULL AS INT) AS a, '' AS b, 'x,\"y\"' AS c, ARRAY[1, 2] AS d"
    assert client.run("--output", "csv", "-e", query).stdout == 'op,a,b,c,d\n+I,,"","x,""y""","[1, 2]"\n'


def check_json_has_one_object_for_each_change(client):
    lines = client.run("--output", "json", "-e", COUNTS).stdout.splitlines()
    assert [json.loads(line) for line in lines][2:] == [{"op": "-U", "s": "a", "n": 1}, {"op": "+U", "s": "a", "n": 2}]


def check_a_table_lines_up_and_escapes_control_characters(client):
    shown = client.run("-e", "SELECT * FROM (VALUES ('日本', 5), ('a' || CHR(27), 1234)) AS t (s, n)").stdout
    assert shown.splitlines()[3:] == ["| 日本  |    5 |", "| a\\x1b | 1234 |", "+-------+------+", "2 rows"], shown


def check_an_init_file_runs_before_standard_input(client):
    init = client.write("init.sql", "\ufeffCREATE VIEW v AS SELECT 4 AS n; SET 'execution.runtime-mode' = 'batch';")
    assert client.run("-i", init, "--output", "csv", stdin="SELECT n FROM v").stdout == "n\n4\n"


def check_a_script_stops_at_its_first_error(client):
    script = client.write("s.sql", "SELECT 1;\n\nSELECT nothing;\nSELECT 3;")
    done = client.run("--output", "csv", "-f", script, status=1)
    assert done.stdout.splitlines()[1:] == ["+I,1"] and "line 3 of s.sql" in done.stderr, done


def check_a_missing_script_is_named(client):
    assert "absent.sql" in client.run("-f", "absent.sql", status=1).stderr
    assert "folder" in client.run("-f", ".", status=1).stderr


def check_plan_runs_nothing(client):
    statement = "CREATE TABLE t WITH ('connector' = 'filesystem', 'path' = 'out', 'format' = 'csv') AS SELECT 1 AS n"
    assert "Sink(table=t)" in client.run("--plan", "-e", statement).stdout
    assert json.loads(client.run("--plan", "json", "-e", statement).stdout)
    assert not (client.folder / "out").exists()


def check_late_rows_are_reported(client):
    client.write("t.csv", "2025-01-01 00:01:00\n2025-01-01 00:00:01\n")
    script = """CREATE TABLE t (ts TIMESTAMP(3), WATERMARK FOR ts AS ts) WITH ('connector' = 'filesystem',
        'path' = 't.csv', 'format' = 'csv', 'scan.watermark.emit.strategy' = 'on-event');
        SELECT COUNT(*) FROM t GROUP BY TUMBLE(ts, INTERVAL '10' SECOND)"""
    assert "1 late row was dropped" in client.run("-e", script).stderr


def check_the_example_script_runs(client):
    assert client.run("-f", str(ROOT / "examples/sql/windowed.sql")).stdout.endswith("9 rows\n")


def check_an_interrupted_script_exits_with_130(client):
    with client.started("--output", "csv", "-e", ENDLESS + "SELECT * FROM endless; SELECT 'after'") as process:
        assert process.stdout.readline() == b"op,n\n"
        process.send_signal(signal.SIGINT)
        assert b"after" not in process.stdout.read() and process.wait(PATIENCE_S) == 130


def check_the_prompt_takes_several_lines_and_survives_errors(client):
    with Terminal(client) as terminal:
        assert "nothing" in terminal.type("SELECT nothing;\n")
        terminal.type("SELECT 6 *\n", until="-> ")
        assert " 42 |" in terminal.type("7;\n")
    with Terminal(client) as terminal:
        assert " 42 |" in terminal.type("\x1b[A\n", until="1 row")


def check_the_prompt_completes_names(client):
    with Terminal(client) as terminal:
        terminal.type("CREATE VIEW xylophones AS SELECT 123 AS xenon;\n")
        assert " 123 |" in terminal.type("SELECT xe\t FROM xy\t;\n", until="1 row")


def check_ctrl_c_stops_the_query_and_not_the_prompt(client):
    with Terminal(client) as terminal:
        terminal.type(ENDLESS + "\n")
        terminal.type("SELECT COUNT(*) FROM endless;\n", until="1 row")
        assert re.search(r"\x1b\[6A", terminal.expect("1 row")), "an updating result is redrawn in place"
        assert "cancelled" in terminal.type("\x03")
        terminal.type("SELECT 'half\n", until="-> ")
        terminal.await_reading()
        terminal.type("\x03")
        assert " 42 |" in terminal.type("SELECT 6 * 7;\n")


def windowed_job(total: str = "SUM(n)", shown: str = "total", rate: int = 1000) -> str:
    return f"""
        SET 'execution.checkpointing.interval' = '20 ms';
        SET 'execution.checkpointing.dir' = 'checkpoints';
        SET 'execution.state-recovery.path' = 'checkpoints';
        CREATE TABLE numbers (n BIGINT, ts AS TO_TIMESTAMP_LTZ(n, 0), WATERMARK FOR ts AS ts)
        WITH ('connector' = 'datagen', 'rows-per-second' = '{rate}', 'scan.parallelism' = '1',
              'fields.n.kind' = 'sequence', 'fields.n.start' = '0', 'fields.n.end' = '99999');
        CREATE TABLE totals (total BIGINT) WITH ('connector' = 'filesystem', 'path' = 'totals', 'format' = 'csv');
        INSERT INTO totals SELECT {shown} FROM (
          SELECT {total} AS total FROM numbers GROUP BY MOD(n, 7), TUMBLE(ts, INTERVAL '1' DAY));"""


def kill_after_some_checkpoints(client):
    with client.started("-e", windowed_job()):
        deadline = time.monotonic() + PATIENCE_S
        while not any(re.fullmatch(r"chk-([5-9]|\d\d+)", name) for name in checkpoint_names(client)):
            assert time.monotonic() < deadline, "no checkpoint was taken"
            select.select([], [], [], 0.005)


def checkpoint_names(client) -> list[str]:
    return [name for _, folders, _ in os.walk(client.folder / "checkpoints") for name in folders]


def check_a_killed_job_resumes_rescaled_and_edited_and_runs_once(client):
    kill_after_some_checkpoints(client)
    edited = windowed_job(shown="-total", rate=100_000_000)
    assert "from the beginning" not in client.run("-p", "3", "-e", edited).stderr
    totals = collections.Counter()
    for n in range(100_000):
        totals[n % 7, n // 86_400] -= n
    assert client.lines_in("totals") == sorted(map(str, totals.values()))
    again = client.run("-p", "3", "-e", edited).stderr
    assert "not run again" in again, again
    assert len(client.lines_in("totals")) == len(totals)


def check_a_changed_aggregate_is_refused_by_name(client):
    kill_after_some_checkpoints(client)
    message = client.run("-e", windowed_job(total="MAX(n)"), status=1).stderr
    assert "WindowAggregate" in message and "SUM(n)" in message and "MAX(n)" in message, message


def check_each_job_of_a_script_has_its_own_checkpoints(client):
    script = """SET 'execution.checkpointing.interval' = '1 s'; SET 'execution.checkpointing.dir' = 'c';
        SET 'execution.state-recovery.path' = 'c';
        CREATE TABLE t (n INT) WITH ('connector' = 'filesystem', 'path' = 't', 'format' = 'csv');
        INSERT INTO t VALUES (1); INSERT INTO t VALUES (2);"""
    assert "from the beginning" in client.run("-e", script).stderr
    client.run("-e", script)
    assert client.lines_in("t") == ["1", "2"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", required=True, metavar="BINARY")
    parser.add_argument("-k", default="", metavar="REGEX", help="only the checks whose name matches")
    args = parser.parse_args()
    checks = [check for name, check in globals().items() if name.startswith("check_") and re.search(args.k, name)]
    failed = 0
    for check in checks:
        with tempfile.TemporaryDirectory() as folder:
            try:
                check(Client(os.path.abspath(args.weir), pathlib.Path(folder)))
            except (AssertionError, OSError, subprocess.TimeoutExpired):
                failed += 1
                print(f"FAIL {check.__name__}\n{traceback.format_exc(limit=-2)}")
    print(f"{len(checks) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
