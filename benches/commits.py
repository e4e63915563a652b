#!/usr/bin/env python3
"""Times statements that are each a commit of their own, beside SQLite with WAL and synchronous=FULL."""

import argparse
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import workloads
from compare import OURS, SQLITE, SQLITE_TUNING, Engine, both_engines, speed_up


def in_lock_step(engine: Engine, statements: list[str]) -> float:
    """Sends each statement through a pipe once the one before has been answered with its line."""
    flag, preamble = ("-bail", SQLITE_TUNING) if engine.side == SQLITE else ("--quiet", "")
    command = [engine.program, flag, str(engine.db)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as process:
        assert process.stdin and process.stdout
        if preamble:
            process.stdin.write(preamble)
            process.stdout.readline()
        start = time.perf_counter()
        for statement in statements:
            process.stdin.write(statement)
            if "income" not in process.stdout.readline():
                raise RuntimeError(f"no answer to {statement}")
        return time.perf_counter() - start


def seconds_per_sync(folder: Path, count: int) -> float:
    """What the disk takes to overwrite and sync one page."""
    with open(folder / "page", "wb", buffering=0) as file:
        start = time.perf_counter()
        for _ in range(count):
            os.pwrite(file.fileno(), bytes(4096), 0)
            os.fdatasync(file.fileno())
        return (time.perf_counter() - start) / count


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="path of the nosqlsh binary")
    parser.add_argument("--sqlite", default="sqlite3")
    parser.add_argument("--library", type=os.path.abspath, help="a build of library.rs, to time that too")
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--statements", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    rng = random.Random(args.seed)
    keys = [rng.randrange(args.rows) for _ in range(args.statements)]
    updates = [f"UPDATE users SET income = income + 1 WHERE id = {key} RETURNING income;\n" for key in keys]

    def as_script(engine: Engine) -> float:
        if engine.side == SQLITE:
            return engine.run("".join(updates))[0]
        return engine.run("".join(updates), args.library, ("--commit-each",))[0]

    interfaces: dict[str, Callable[[Engine], float]] = {"pipe": lambda engine: in_lock_step(engine, updates)}
    if args.library:
        interfaces["library"] = as_script
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        workloads.write_data(folder, args.rows, rng)
        engines = both_engines(args.program, args.sqlite, folder)
        print(f"one sync: {seconds_per_sync(folder, args.statements) * 1e6:.0f} µs")
        for name, run in interfaces.items():
            seconds: list[list[float]] = [[], []]
            for _ in range(args.runs):
                for engine in engines:
                    engine.reset("loaded")
                    seconds[engine.side].append(run(engine))
            micros = [statistics.median(side) / args.statements * 1e6 for side in seconds]
            ratio = speed_up(seconds)
            print(f"{name:8} nosqlsh {micros[OURS]:.0f} µs, SQLite {micros[SQLITE]:.0f} µs, speed-up {ratio:.2f}x")


if __name__ == "__main__":
    main()
