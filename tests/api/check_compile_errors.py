#!/usr/bin/env python3
"""Checks that a wrong function gives a short compile error which says what is wanted, with g++ and with clang."""

import pathlib
import shutil
import subprocess
import sys

SOURCES = pathlib.Path(__file__).resolve().parents[2] / "src"
MOST_LINES = 13
PRELUDE = """
#include <weir/weir.hpp>
struct Order { std::string item; long cents; };
struct OpensWrongly { void open(int) {} long operator()(const Order&) const { return 0; } };
using namespace std::chrono_literals;
void job(weir::DataStream<Order> orders) {
  auto keyed = orders.key_by(&Order::item);
  auto windows = keyed.window(weir::TumblingEventTimeWindows::of(1s));
"""
MISTAKES = {
    "orders.map([](int n) { return n; })": "map takes a function Out(const T&)",
    "orders.filter([](const Order& order) { return order; })": "filter takes a function bool(const T&)",
    "orders.flat_map<long>([](const Order&, weir::Collector<int>&) {})": "flat_map<Out> takes",
    "orders.process<int>([](const Order&, weir::KeyedContext<long, int>&) {})": "call key_by first",
    "orders.key_by([](const Order& order) { return &order; })": "key_by takes",
    "orders.sink_to([](int) {})": "sink_to takes",
    "orders.connect(orders).map([](const Order&) { return 1; }, [](int) { return 1; })": "a co-map takes",
    "keyed.reduce([](const Order&, const Order&) { return 1; })": "reduce takes",
    "keyed.reduce([](Order, const Order&) {})": "reduce takes",
    "keyed.sum(1)": "take a field of the record",
    "keyed.window(10s)": "window takes an assigner",
    "windows.aggregate([](const Order&) {})": "aggregate takes an object",
    "windows.process<int>([](const Order&, weir::Collector<int>&) {})": "a window's process<Out> takes",
    "keyed.map(OpensWrongly{})": "void open(weir::RuntimeContext&)",
}


def errors_of(compiler: str) -> list[list[str]]:
    """Compiles all of the mistakes at once, and returns the lines of each error."""
    program = PRELUDE + "".join(f"  (void){mistake};\n" for mistake in MISTAKES) + "}\n"
    command = [compiler, "-std=c++20", "-fsyntax-only", f"-I{SOURCES}", "-x", "c++", "-"]
    lines = subprocess.run(command, input=program, capture_output=True, text=True, check=False).stderr.splitlines()
    starts = [number for number, line in enumerate(lines) if "error: " in line]
    return [lines[start:end] for start, end in zip(starts, [*starts[1:], len(lines)], strict=False)]


def problems_with(compiler: str) -> list[str]:
    errors = errors_of(compiler)
    problems = []
    for mistake, words in MISTAKES.items():
        error = next((error for error in errors if words in error[0]), None)
        if error is None:
            problems.append(f"{compiler}: {mistake}: no error says '{words}'")
            continue
        errors.remove(error)
        if len(error) > MOST_LINES:
            problems.append(f"{compiler}: {mistake}: the error has {len(error)} lines")
    return problems + [f"{compiler}: a further error: {error[0]}" for error in errors]


def main() -> int:
    compilers = [compiler for compiler in ("g++", "clang++-16") if shutil.which(compiler)]
    problems = [problem for compiler in compilers for problem in problems_with(compiler)]
    print(*problems, sep="\n")
    print(f"{max(0, len(compilers) * len(MISTAKES) - len(problems))} passed, {len(problems)} failed")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
