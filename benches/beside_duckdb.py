#!/usr/bin/env python3
"""Times import -create and summarize beside DuckDB's shell, as whole processes, and checks that the tables agree."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

# The ids are in no order, as 7919 is prime. No two columns follow each other.
ROWS_QUERY = """
SELECT (n * 7919) % {rows} AS id,
       'user ' || hash(n, 1) % 10000000 AS name,
       ['Cork', 'Leeds', 'Nara', 'Lyon', 'Graz', 'Porto'][(1 + hash(n, 2) % 6)::INT] AS city,
       (18 + hash(n, 3) % 70)::INT AS age,
       (hash(n, 4) % 1000000)::DOUBLE / 100 AS balance,
       hash(n, 5) % 2 = 0 AS active,
       TIMESTAMP '2030-01-01' + INTERVAL (hash(n, 6) % 30000000) SECOND AS seen
FROM range({rows}) r(n)
"""
CHECK = "SELECT count(*) AS n, sum(id) AS i, sum(age) AS a, max(balance) AS b FROM t"


@dataclass
class Job:
    name: str
    ours: str
    duckdb: str
    starts_empty: bool


def import_job(ending: str) -> Job:
    file = f"rows.{ending}"
    duckdb = f"CREATE TABLE t AS FROM '{file}'; ALTER TABLE t ADD PRIMARY KEY (id)"
    return Job(f"import {ending}", f"import -create -table t -file {file}", duckdb, True)


JOBS = [*map(import_job, ["csv", "jsonl", "parquet"]), Job("summarize", "summarize t", "SUMMARIZE t", False)]


def run(command: list[str], folder: Path) -> tuple[float, int, str]:
    """Seconds, peak MiB and output."""
    peak = folder / "peak.txt"
    start = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", "-o", str(peak), *command],
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{command}: {done.stderr}")
    return seconds, int(peak.read_text().split()[-1]) // 1024, done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="nosqlsh, built with --release")
    parser.add_argument("--duckdb", default="duckdb", help="DuckDB's shell")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=5, help="the median of so many counts")
    args = parser.parse_args()
    ours = [str(args.program.resolve()), "ours.db", "--quiet", "--mode", "csv", "-c"]
    duckdb = [shutil.which(args.duckdb) or sys.exit(f"{args.duckdb} not found"), "duck.db", "-csv", "-noheader", "-c"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for ending in ("csv", "jsonl", "parquet"):
            run([*duckdb, f"COPY ({ROWS_QUERY.format(rows=args.rows)}) TO 'rows.{ending}'"], folder)
        print(
            "| Job | nosqlsh, s | DuckDB, s | Our time / DuckDB's | Our MiB | DuckDB's MiB |\n|---|--:|--:|--:|--:|--:|"
        )
        for job in JOBS:
            pairs = []
            for _ in range(args.runs):
                for old in folder.glob("*.db*") if job.starts_empty else []:
                    old.unlink()
                pairs.append((run([*ours, job.ours], folder), run([*duckdb, job.duckdb], folder)))
            if run([*ours, CHECK], folder)[2].strip() != run([*duckdb, CHECK], folder)[2].strip():
                sys.exit(f"{job.name}: the tables differ")
            seconds = [statistics.median(pair[side][0] for pair in pairs) for side in (0, 1)]
            peaks = [max(pair[side][1] for pair in pairs) for side in (0, 1)]
            ratio = statistics.median(mine[0] / theirs[0] for mine, theirs in pairs)
            print(f"| {job.name} | {seconds[0]:.2f} | {seconds[1]:.2f} | {ratio:.2f} | {peaks[0]} | {peaks[1]} |")


if __name__ == "__main__":
    main()
