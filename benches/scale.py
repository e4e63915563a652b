#!/usr/bin/env python3
"""Times nosqlsh on the standard jobs with some rows and with ten times as many."""

import argparse
import os
import random
import statistics
import tempfile
from pathlib import Path

import workloads
from compare import OURS, Engine


def prepare(program: str, folder: Path, rows: int, seed: int) -> tuple[Engine, list[workloads.Job]]:
    folder.mkdir()
    rng = random.Random(seed)
    workloads.write_data(folder, rows, rng)
    return Engine(OURS, program, folder), workloads.jobs(rows, rng)


def time_once(engine: Engine, job: workloads.Job) -> tuple[float, int]:
    engine.reset(job.start)
    seconds, peak, out = engine.run(job.ours)
    out.unlink()
    return seconds, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=os.path.abspath, help="path of the nosqlsh binary")
    parser.add_argument("names", nargs="*", help="run only the jobs whose name holds one of these")
    parser.add_argument("--rows", type=int, default=500_000, help="the smaller size")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as scratch:
        small, small_jobs = prepare(args.program, Path(scratch, "small"), args.rows, args.seed)
        large, large_jobs = prepare(args.program, Path(scratch, "large"), 10 * args.rows, args.seed)
        print(f"{'job':16}{'small s':>10}{'large s':>10}{'growth':>9}{'MiB':>7}")
        for small_job, large_job in zip(small_jobs, large_jobs, strict=True):
            if args.names and not any(name in small_job.name for name in args.names):
                continue
            pairs = [(time_once(small, small_job), time_once(large, large_job)) for _ in range(args.runs)]
            before = statistics.median(seconds for (seconds, _), _ in pairs)
            after = statistics.median(seconds for _, (seconds, _) in pairs)
            peak = max(peak for _, (_, peak) in pairs)
            print(f"{small_job.name:16}{before:10.4f}{after:10.4f}{after / before:8.1f}x{peak:7}", flush=True)
        if "loaded" in large.states:
            print(f"large loaded file, MiB: {large.states['loaded'].stat().st_size >> 20}")


if __name__ == "__main__":
    main()
