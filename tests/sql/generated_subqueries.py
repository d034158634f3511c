"""Seeded queries whose subqueries nest, and refer to any enclosing query from any clause."""

import random
import re

from generated_queries import Query

TABLES = ("events1", "events2", "changes1", "changes2")
COMPARATORS = ("=", "=", "=", "<", ">=", "<>")
DIALECT_CHOICE = re.compile(r"«([^«»¦]*)¦([^«»¦]*)»")


def in_both_dialects(text: str) -> Query:
    """In the text, «a¦b» is a for Weir and b for SQLite."""

    def choose(group: int) -> str:
        chosen, changes = text, 1
        while changes:
            chosen, changes = DIALECT_CHOICE.subn(rf"\{group}", chosen)
        return chosen

    return Query(choose(1), choose(2))


class SubqueryGenerator:
    """Every table and derived table has the number columns k and v. `tables` lists the visible aliases, own last."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.aliases = 0

    def query(self, depth: int) -> Query:
        depth = min(max(depth, 1), 2)
        table = self.rng.choice(TABLES)
        if self.rng.random() < 0.5:
            return in_both_dialects(f"SELECT t.k, t.v FROM {table} t WHERE {self.test(['t'], depth)}")
        if self.rng.random() < 0.3:
            other = f"{self.rng.choice(TABLES)} o ON o.k = t.k AND {self.test(['t', 'o'], 1)}"
            return in_both_dialects(f"SELECT t.k, t.v, o.v FROM {table} t LEFT JOIN {other}")
        if self.rng.random() < 0.3:
            table = f"(SELECT k, MAX(v) AS v FROM {table} GROUP BY k)"
        test = self.test(["t"], depth)
        flag = f"CASE WHEN {test} THEN 1 WHEN NOT ({test}) THEN 0 END"
        return in_both_dialects(f"SELECT t.k, t.v, {self.rng.choice([flag, self.scalar(['t'], depth)])} FROM {table} t")

    def alias(self) -> str:
        self.aliases += 1
        return f"t{self.aliases}"

    def value(self, tables: list[str]) -> str:
        column = f"{self.rng.choice(tables)}.{self.rng.choice('kv')}"
        return self.rng.choice([column, column, column, f"({column} + 1)", f"COALESCE({column}, 0)"])

    def comparison(self, tables: list[str]) -> str:
        own, other = self.value(tables[-1:]), self.value(tables[:-1] or tables)
        if self.rng.random() < 0.15:
            return f"{own} «IS NOT DISTINCT FROM¦IS» {other}"
        if self.rng.random() < 0.15:
            return f"{self.value(tables)} > {self.rng.randrange(4)}"
        return f"{own} {self.rng.choice(COMPARATORS)} {other}"

    def condition(self, tables: list[str], depth: int) -> str:
        first = self.comparison(tables)
        if self.rng.random() < 0.4:
            return first
        second = self.test(tables, depth) if depth > 0 else self.comparison(tables)
        return f"({first} {self.rng.choice(['AND', 'AND', 'OR'])} {second})"

    def test(self, tables: list[str], depth: int) -> str:
        value, comparator = self.value(tables), self.rng.choice(COMPARATORS)
        negation = self.rng.choice(["", "NOT "])
        kind = self.rng.randrange(6)
        if kind == 0:
            return f"{value} {comparator} {self.scalar(tables, depth)}"
        rows = self.rows(tables, depth - 1)
        if kind == 1:
            return f"{negation}EXISTS ({rows})"
        if kind == 2:
            return f"({value}, {self.value(tables)}) {negation}IN ({rows})"
        inner = self.alias()
        column = f"SELECT {inner}.v FROM ({rows}) {inner}"
        if kind < 5:
            return f"{value} {negation}IN ({column})"
        each = f"{value} {comparator} {inner}.v"
        emulated = f"CASE WHEN EXISTS ({column} WHERE {each}) THEN 1 WHEN EXISTS ({column} WHERE ({each}) IS NULL)"
        return f"{negation}(«{value} {comparator} SOME ({column})¦{emulated} THEN NULL ELSE 0 END»)"

    def scalar(self, tables: list[str], depth: int) -> str:
        inner = self.alias()
        source = f"FROM ({self.rows(tables, depth - 1)}) {inner}"
        if self.rng.random() < 0.25:
            return f"(SELECT {inner}.v {source} ORDER BY {inner}.v DESC LIMIT 1)"
        total = self.rng.choice(["COUNT(*)", f"COUNT({inner}.v)", f"SUM({inner}.v)", f"MIN({inner}.k)"])
        return f"(SELECT {total} + {self.rng.choice(['0', '1', self.value(tables)])} {source})"

    def rows(self, tables: list[str], depth: int, steps: int = 2) -> str:
        own = self.alias()
        visible = [*tables, own]
        kind = self.rng.randrange(12) if steps > 0 else 11
        if kind > 6:
            second = self.value(visible) if self.rng.random() < 0.2 else f"{own}.v"
            source = f"{self.rng.choice(TABLES)} {own}"
            return f"SELECT {own}.k, {second} AS v FROM {source} WHERE {self.condition(visible, depth)}"
        source = f"({self.rows(tables, depth, steps - 1)}) {own}"
        everything = f"SELECT {own}.k, {own}.v FROM {source}"
        other = self.alias()
        join = self.rng.choice(["JOIN", "LEFT JOIN", "RIGHT JOIN", "FULL JOIN"])
        right = self.rng.choice([self.rng.choice(TABLES), f"({self.rows(tables, 0, 0)})"])
        loose = self.comparison([*visible, other])
        operation = self.rng.choice(["UNION", "UNION ALL", "INTERSECT", "EXCEPT"])
        return [
            f"SELECT {own}.k, COUNT(*) AS v FROM {source} GROUP BY {own}.k",
            f"SELECT {own}.k, MAX({own}.v) AS v FROM {source} GROUP BY {own}.k HAVING COUNT(*) > {self.value(tables)}",
            f"SELECT DISTINCT {own}.k, {own}.v FROM {source}",
            f"{everything} ORDER BY {own}.v, {own}.k LIMIT 2 OFFSET {self.rng.randrange(2)}",
            f"{everything} {operation} SELECT {other}.k, {other}.v FROM {right} {other}",
            f"SELECT {own}.k, {other}.v FROM {source} {join} {right} {other} ON {own}.k = {other}.k",
            f"SELECT {other}.k, {own}.v FROM {source} LEFT JOIN {right} {other} ON {loose}",
        ][kind]
