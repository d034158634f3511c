"""Seeded tables, changelogs and queries, in the part of SQL on which Weir and SQLite agree."""

import random
from collections.abc import Callable
from dataclasses import dataclass

Cell = int | str | None
Row = tuple[Cell, ...]

# Every relation has these columns, so that any query can be the input of any other.
COLUMNS = "k, v, s"
WORDS = ["ash", "elm", "oak", "a word too long to be kept inline", "écluse"]
WINDOW_SECONDS = 10
DISORDER_SECONDS = 5


@dataclass(frozen=True)
class Query:
    weir: str
    sqlite: str

    @staticmethod
    def of(template: str, *inputs: "Query") -> "Query":
        return Query(
            template.format(*(f"({query.weir})" for query in inputs)),
            template.format(*(f"({query.sqlite})" for query in inputs)),
        )


def random_row(rng: random.Random) -> Row:
    cells: list[Cell] = [rng.randrange(6), rng.randrange(-5, 20), rng.choice(WORDS)]
    return tuple(None if rng.random() < 0.1 else cell for cell in cells)


def random_events(rng: random.Random) -> list[Row]:
    """Rows with a last column of seconds, out of order but never late."""
    count = rng.choice([0, 1, 12, 40, 40])
    return [(*random_row(rng), 100 + n + rng.randrange(DISORDER_SECONDS)) for n in range(count)]


def random_changes(rng: random.Random) -> tuple[list[tuple[Row | None, Row | None]], list[Row]]:
    """Pairs of a row before and after, and the table that they leave."""
    changes: list[tuple[Row | None, Row | None]] = []
    table: list[Row] = []
    for _ in range(rng.choice([3, 25, 60])):
        roll = rng.random()
        before = table.pop(rng.randrange(len(table))) if table and roll < 0.5 else None
        after = None if before and roll < 0.2 else random_row(rng)
        changes.append((before, after))
        if after:
            table.append(after)
    return changes, table


class QueryGenerator:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng

    def query(self, depth: int) -> Query:
        if depth == 0:
            timed = [self.window_aggregate, self.window_top_n, self.window_join, self.interval_join, self.over]
            timed.append(self.bounded_join)
            return self.rng.choice(timed)() if self.rng.random() < 0.25 else self.table()
        shapes: list[Callable[[Query], Query]] = [self.calc, self.aggregate, self.distinct, self.top_n, self.limit]
        pairs: list[Callable[[Query, Query], Query]] = [self.join, self.join, self.subquery, self.set_operation]
        first = self.query(depth - 1)
        if self.rng.random() < 0.5:
            return self.rng.choice(shapes)(first)
        return self.rng.choice(pairs)(first, self.query(self.rng.randrange(depth)))

    def pick(self, *options: str) -> str:
        return self.rng.choice(options)

    def table(self) -> Query:
        return Query.of(f"SELECT {COLUMNS} FROM {self.pick('events1', 'events2', 'changes1', 'changes2')}")

    def predicate(self, of: str) -> str:
        number = self.rng.randrange(10)
        return self.pick(
            f"{of}.v > {number}",
            f"{of}.k <> {number % 6} OR {of}.s = 'oak'",
            f"{of}.s IS NOT NULL",
            f"{of}.v BETWEEN {number - 5} AND {number + 9}",
            f"{of}.k NOT IN (1, {number})",
            f"NOT ({of}.v < {of}.k AND {of}.s > 'b')",
        )

    def order(self) -> str:
        """A total order, so that ties are between equal rows."""
        columns = self.rng.sample(["k", "v", "s"], 3)
        return ", ".join(f"{name} {self.pick('ASC', 'DESC')} NULLS {self.pick('FIRST', 'LAST')}" for name in columns)

    def calc(self, source: Query) -> Query:
        key = self.pick("k", "v % 4", "COALESCE(k, 0)")
        value = self.pick("v", "v + k", "CASE WHEN s = 'elm' THEN k ELSE v - 1 END", "NULLIF(v, 3)")
        return Query.of(f"SELECT {key} AS k, {value} AS v, s FROM {{}} a WHERE {self.predicate('a')}", source)

    def aggregate_call(self) -> str:
        return self.pick(
            "COUNT(*)",
            "COUNT(v)",
            "SUM(v)",
            "MIN(v)",
            "MAX(v)",
            "COUNT(DISTINCT v)",
            "SUM(DISTINCT v)",
            "COUNT(*) FILTER (WHERE v > 5)",
            "COUNT(DISTINCT s) FILTER (WHERE v < 9)",
        )

    def aggregate(self, source: Query) -> Query:
        text, keys = self.rng.choice([("MIN(s)", "k"), ("MAX(s)", "k"), ("s", "k, s")])
        having = self.pick("", "", " HAVING COUNT(*) > 1")
        select = f"SELECT k, {self.aggregate_call()} AS v, {text} AS s"
        return Query.of(f"{select} FROM {{}} a GROUP BY {keys}{having}", source)

    def distinct(self, source: Query) -> Query:
        return Query.of("SELECT DISTINCT k, v % 3 AS v, s FROM {} a", source)

    def top_n(self, source: Query) -> Query:
        function = self.pick("ROW_NUMBER", "ROW_NUMBER", "ROW_NUMBER", "RANK", "DENSE_RANK")
        order = self.order() if function == "ROW_NUMBER" else "v DESC NULLS LAST"
        rank = f"{function}() OVER ({self.pick('', 'PARTITION BY k ', 'PARTITION BY s ')}ORDER BY {order})"
        kept = self.pick("place = 1", "place <= 3", "place BETWEEN 2 AND 4")
        ranked = f"SELECT {COLUMNS}, {rank} AS place FROM {{}} a"
        return Query.of(f"SELECT {self.pick('k', 'place')} AS k, v, s FROM ({ranked}) b WHERE {kept}", source)

    def limit(self, source: Query) -> Query:
        bounds = f"LIMIT {self.rng.randrange(1, 9)}{self.pick('', ' OFFSET 2')}"
        return Query.of(f"SELECT {COLUMNS} FROM {{}} a ORDER BY {self.order()} {bounds}", source)

    def joined_columns(self) -> str:
        key = self.pick("a.k", "b.k", "COALESCE(a.k, b.k)")
        return f"{key} AS k, {self.pick('a.v', 'b.v', 'a.v - b.v')} AS v, {self.pick('a.s', 'b.s')} AS s"

    def join_type(self) -> str:
        return self.pick("JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN")

    def join(self, left: Query, right: Query) -> Query:
        on = self.pick("a.k = b.k", "a.v = b.v", "a.k = b.k AND a.s = b.s", "a.v IS NOT DISTINCT FROM b.v")
        on += self.pick("", "", " AND a.v < b.v", f" AND ({self.predicate('a')})", f" AND ({self.predicate('b')})")
        if self.rng.random() < 0.1:
            on = "a.v > b.v + 15"
        return Query.of(f"SELECT {self.joined_columns()} FROM {{}} a {self.join_type()} {{}} b ON {on}", left, right)

    def subquery(self, outer: Query, inner: Query) -> Query:
        negation = self.pick("", "NOT ")
        condition = self.pick(
            f"a.v {negation}IN (SELECT b.v FROM {{}} b{self.pick('', ' WHERE b.v > 9', ' WHERE b.k = a.k')})",
            f"{negation}EXISTS (SELECT 1 FROM {{}} b WHERE b.k = a.k{self.pick('', ' AND b.v > a.v')})",
            f"a.v >= (SELECT {self.pick('MIN', 'MAX')}(b.v) FROM {{}} b{self.pick('', ' WHERE b.k = a.k')})",
        )
        return Query.of(f"SELECT {COLUMNS} FROM {{}} a WHERE {condition}", outer, inner)

    def set_operation(self, left: Query, right: Query) -> Query:
        operation = self.pick("UNION ALL", "UNION", "INTERSECT", "EXCEPT")
        side = "SELECT k, v % 2 AS v, s FROM {}"
        return Query.of(f"{side} a {operation} {side} b", left, right)

    def windowed(self, table: str) -> Query:
        size = WINDOW_SECONDS
        return Query(
            f"SELECT * FROM TABLE(TUMBLE(TABLE {table}, DESCRIPTOR(ts), INTERVAL '{size}' SECOND))",
            f"SELECT *, ts - ts % {size} AS window_start, ts - ts % {size} + {size} AS window_end FROM {table}",
        )

    def window_aggregate(self) -> Query:
        select = f"SELECT k, {self.aggregate_call()} AS v, MIN(s) AS s"
        return Query.of(f"{select} FROM {{}} a GROUP BY window_start, window_end, k", self.windowed("events1"))

    def window_top_n(self) -> Query:
        rank = (
            f"ROW_NUMBER() OVER (PARTITION BY window_start, window_end{self.pick('', ', s')} ORDER BY {self.order()})"
        )
        ranked = f"SELECT *, {rank} AS place FROM {{}} a"
        return Query.of(f"SELECT place AS k, v, s FROM ({ranked}) b WHERE place <= 2", self.windowed("events2"))

    def window_join(self) -> Query:
        on = "a.window_start = b.window_start AND a.window_end = b.window_end AND a.k = b.k"
        on += self.pick("", " AND a.v < b.v")
        select = f"SELECT {self.joined_columns()} FROM {{}} a {self.join_type()} {{}} b ON {on}"
        return Query.of(select, self.windowed("events1"), self.windowed("events2"))

    def interval_join(self) -> Query:
        before, after = self.rng.randrange(6), self.rng.randrange(6)
        select = f"SELECT {self.joined_columns()} FROM events1 a {self.join_type()} events2 b ON a.k = b.k"
        select += self.pick("", " AND a.v < b.v")
        return Query(
            f"{select} AND b.ts BETWEEN a.ts - INTERVAL '{before}' SECOND AND a.ts + INTERVAL '{after}' SECOND",
            f"{select} AND b.ts BETWEEN a.ts - {before} AND a.ts + {after}",
        )

    def bounded_join(self) -> Query:
        """Over TIMESTAMP columns, since windows on a local clock get a regular join."""
        size, reach = WINDOW_SECONDS, self.rng.randrange(15)
        plain = f"SELECT * FROM TABLE(TUMBLE(TABLE plain1, DESCRIPTOR(ts), INTERVAL '{size}' SECOND))"
        windows = Query(plain, self.windowed("events1").sqlite)
        tops = Query.of("SELECT k, MAX(v) AS v, window_end FROM {} a GROUP BY window_start, window_end, k", windows)
        select = "SELECT a.k, a.v - b.v AS v, a.s FROM {} a JOIN ({}) b ON a.k = b.k AND a.ts <= b.window_end"
        return Query(
            select.format("plain1", tops.weir) + f" AND a.ts > b.window_end - INTERVAL '{reach}' SECOND",
            select.format("events1", tops.sqlite) + f" AND a.ts > b.window_end - {reach}",
        )

    def over(self) -> Query:
        call = self.pick("SUM(v)", "MIN(v)", "COUNT(v)")
        select = f"SELECT k, {call} OVER (PARTITION BY k ORDER BY ts RANGE BETWEEN"
        rest = "PRECEDING AND CURRENT ROW) AS v, s FROM events1"
        weir, sqlite = self.rng.choice([("UNBOUNDED", "UNBOUNDED"), ("INTERVAL '7' SECOND", "7")])
        return Query(f"{select} {weir} {rest}", f"{select} {sqlite} {rest}")
