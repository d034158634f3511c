#!/usr/bin/env python3
"""Checks `weir example` as a user meets it."""

import argparse
import collections
import json
import pathlib
import random
import signal
import socket
import subprocess
import sys
import tempfile
import unittest

PATIENCE_S = 120
weir = ""


def example(*arguments: str) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run([weir, "example", *arguments], capture_output=True, timeout=PATIENCE_S, check=False)


def totals(output: bytes) -> dict[bytes, int]:
    return {word: int(count) for word, count in (line.split(b" ") for line in output.splitlines())}


class Examples(unittest.TestCase):
    def assert_refused(self, words: str, *arguments: str) -> None:
        done = example(*arguments)
        self.assertEqual(done.returncode, 1)
        self.assertIn(words, done.stderr.decode())
        self.assertEqual(done.stderr.count(b"\n"), 1)

    def test_word_count_agrees_with_a_plain_split(self) -> None:
        choose = random.Random(1).choice
        pieces = [b"a", b"weir", b"\xc3\xa9cluse", b"\xff", b"\x00", b"x" * 30, b" ", b"\t", b"\r\n", b"\n", b"\f"]
        text = b"".join(choose(pieces) for _ in range(30_000))
        with tempfile.TemporaryDirectory() as folder:
            pathlib.Path(folder, "text").write_bytes(text)
            done = example("word-count", "--input", folder, "--parallelism", "2")
        self.assertEqual(totals(done.stdout), collections.Counter(text.split()))

    def test_socket_word_count_counts_until_it_is_interrupted(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.settimeout(PATIENCE_S)
            address = ["--host", "127.0.0.1", "--port", str(server.getsockname()[1])]
            with subprocess.Popen([weir, "example", "socket-word-count", *address], stdout=subprocess.PIPE) as job:
                try:
                    with server.accept()[0] as connection:
                        connection.sendall(b"to be  or not\nto be\n")
                        lines = b"".join(job.stdout.readline() for _ in range(6))
                        job.send_signal(signal.SIGINT)
                        self.assertEqual(job.wait(PATIENCE_S), 130)
                finally:
                    job.kill()
        self.assertEqual(totals(lines), {b"to": 2, b"be": 2, b"or": 1, b"not": 1})

    def test_chaining_shapes_the_plan(self) -> None:
        plans = [(1, "on", 2), (2, "on", 4), (1, "off", 6), (1, "isolate-filter", 4), (1, "split-at-filter", 3)]
        for parallelism, chaining, expected in plans:
            plan = example("socket-word-count", f"--parallelism={parallelism}", "--chaining", chaining, "--plan=json")
            self.assertEqual(len(json.loads(plan.stdout)["plan"]["nodes"]), expected)
        self.assertIn(b"Flat Map", example("word-count", "--plan").stdout)
        self.assertTrue(example("word-count", "--plan=dot").stdout.startswith(b"digraph"))

    def test_late_data(self) -> None:
        self.assertEqual(
            sorted(example("late-data").stdout.decode().splitlines()),
            [
                "north from 0 s: 15 litres",
                "north from 0 s: 16 litres",
                "north from 10 s: 20 litres",
                "south from 0 s: 7 litres",
                "south from 10 s: 17 litres",
                "too late: south at 2 s",
            ],
        )

    def test_fraud_detection(self) -> None:
        alerts = sorted(example("fraud-detection").stdout.decode().splitlines())
        self.assertEqual(alerts, ["alert: account 2 paid 740 at 20 s", "alert: account 4 paid 999 at 99 s"])

    def test_recovery_gets_the_right_sum_after_a_restart(self) -> None:
        done = example("recovery", "--count", "10000")
        self.assertIn(b"a planned failure", done.stderr)
        self.assertEqual(done.stdout, b"the sum of 1 to 10000 is 50005000: right\n")

    def test_mistakes_get_one_line(self) -> None:
        self.assert_refused("'Fail once' failed in subtask", "recovery", "-D", "restart-strategy.type=none")
        self.assert_refused("Did you mean 'word-count'", "wordcount")
        self.assert_refused("parallelism.default", "word-count", "-D", "paralelism.default=2")
        self.assert_refused("--input: the value cannot be empty", "word-count", "--input", "")
        self.assert_refused("--count must be", "recovery", "--count", "many")
        with tempfile.TemporaryDirectory() as folder:
            self.assert_refused("no such file", "word-count", "--input", f"{folder}/missing")
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            port = str(deaf.getsockname()[1])
            self.assert_refused("refused", "socket-word-count", "--host", "127.0.0.1", "--port", port)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--weir", required=True, metavar="BINARY")
    weir = parser.parse_args().weir
    result = unittest.main(argv=sys.argv[:1], exit=False).result
    failed = len(result.failures) + len(result.errors)
    print(f"{result.testsRun - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)
