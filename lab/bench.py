"""Times gpudoctor beside other readers of the same logs. docs/reference/speed.md has the method."""

import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import getitem
from pathlib import Path
from typing import Any

import repeat
import shapes
from cluster import Cluster
from install import PROFILER, RELEASES, install_profiler
from processes import build_program, wait_for

PARTS = ("peers", "codecs", "scale", "small", "shapes")
GB = 10**9
Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    cpu_seconds: float = 0


def measure(command: Command) -> Cost:
    """GNU time stands between, since a child of Python's would be charged with Python's memory."""
    start = time.perf_counter()
    timed = ["time", "-f", "%U %S %M", *command]
    done = subprocess.run(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    seconds = time.perf_counter() - start
    user, system, kibibytes = map(float, done.stderr.split()[-3:])
    return Cost(seconds, kibibytes * 1024 / 1e6, user + system)


def side_by_side(commands: Sequence[Command], runs: int) -> list[Cost]:
    """Take turns, so that what else the machine does slows all alike. Gives the median time and the most memory."""
    rounds = [[measure(command) for command in commands] for _ in range(runs)]
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs),
            max(cost.megabytes for cost in costs),
            statistics.median(cost.cpu_seconds for cost in costs),
        )
        for costs in zip(*rounds, strict=True)
    ]


def show(log: str, reader: str, cost: Cost, floor: Cost | None) -> None:
    factor = f"{cost.seconds / floor.seconds:.2f}" if floor else ""
    print(f"| {log} | {reader} | {cost.seconds:.3g} s | {factor} | {cost.megabytes:,.0f} MB |", flush=True)


def java(spark: str, *arguments: str | Path, jar: Path | None = None) -> Command:
    return ["java", "-cp", f"{jar or '.'}:{RELEASES[spark].home}/jars/*", *arguments]


class Bench:
    def __init__(self, folder: Path, given: Path | None, wanted_shapes: Sequence[str], size: float) -> None:
        self.folder = folder
        self.given = given
        self.wanted_shapes = wanted_shapes
        self.size = size
        # The kernel maps all of a file that has just been linked, which would add 10 to 20 MB to its memory.
        self.program = Path(shutil.copy(build_program(folder), folder / "installed"))
        self.name = given.name if given else "1 GB of tasks"

    @cached_property
    def log(self) -> Path:
        return self.given.resolve() if self.given else self.store("tasks.zstd", repeat.batch_job(GB))

    def check(self, *logs: Path) -> Command:
        return [self.program, "check", *logs, "--fail-on", "never", "--policy", "none"]

    def report(self, *logs: Path) -> dict[str, Any]:
        done = subprocess.run([*self.check(*logs), "--format", "json"], check=True, capture_output=True)
        return dict(json.loads(done.stdout))

    def write(self, name: str, pieces: Iterable[bytes]) -> Path:
        """Spark's own classes compress it, by the name's suffix."""
        path = self.folder / name
        print(f"bench: writing {name}", file=sys.stderr)
        compress = java("4.1", Path(__file__).with_name("Compress.java"), path.suffix[1:], path)
        command = ["dd", f"of={path}", "bs=1M", "status=none"] if path.suffix == ".log" else compress
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as writer:
            assert writer.stdin
            writer.stdin.writelines(pieces)
        if writer.returncode:
            sys.exit(f"bench: could not write {name}")
        return path

    def store(self, name: str, log: repeat.Repeated) -> Path:
        """A reader that loses tasks is not worth timing."""
        path = self.write(name, log.pieces)
        if (counted := json.dumps(self.report(path)["tasks"])) != str(log.tasks):
            sys.exit(f"bench: gpudoctor counts {counted} of the {log.tasks} tasks in {name}")
        return path

    def peers(self) -> None:
        floor, own = side_by_side([["zstd", "-dc", self.log], self.check(self.log)], 15)
        show(self.name, "`zstd -dc`", floor, floor)
        show(self.name, "gpudoctor", own, floor)
        show(self.name, f"History server {RELEASES['4.1'].spark}", self.history_server(), floor)
        install_profiler()
        main = "com.nvidia.spark.rapids.tool.profiling.ProfileMain"
        profile = java("3.5", main, "--csv", "--output-directory", self.folder, self.log, jar=PROFILER)
        cost = measure(profile)
        if not any(self.folder.glob("rapids_4_spark_profile/*/*.csv")):
            sys.exit("bench: NVIDIA's profiler did not read the log")
        show(self.name, "NVIDIA's profiler", cost, floor)

    def history_server(self) -> Cost:
        """The time is that of its first answer about the application, once it has started and listed it."""
        with Cluster(RELEASES["4.1"].home, self.folder / "history") as lab:
            app_id = self.report(self.log)["application"]["id"]
            shutil.copy(self.log, lab.events / f"{app_id}.zstd")
            # The lab's usual options would hold back the JVM's compiler.
            apps = (
                lab.start_history(env={"JAVA_TOOL_OPTIONS": "", "SPARK_DAEMON_MEMORY": "4g"}) + "/api/v1/applications"
            )
            wait_for("the listing", lambda: app_id.encode() in urllib.request.urlopen(apps).read())
            start = time.perf_counter()
            urllib.request.urlopen(f"{apps}/{app_id}/jobs").read()
            seconds = time.perf_counter() - start
            status = Path(f"/proc/{lab.running[-1].pid}/status").read_text()
            return Cost(seconds, int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6)

    def codecs(self) -> None:
        logs = {}
        for codec in ("zstd", "lz4", "snappy", "lzf"):
            with subprocess.Popen(["zstd", "-dc", self.log], stdout=subprocess.PIPE) as text:
                logs[codec] = self.write(f"codec.{codec}", text.stdout or [])
        floor, *costs = side_by_side([["zstd", "-dc", logs["zstd"]], *map(self.check, logs.values())], 9)
        for codec, cost in zip(logs, costs, strict=True):
            show(f"{self.name}, as Spark's {codec}", "gpudoctor", cost, floor)

    def scale(self) -> None:
        for name, suffix, make, size in (
            ("1 GB of tasks", "zstd", repeat.batch_job, GB),
            ("50,000 micro-batches", "zstd", repeat.stream, 50_000),
            ("200 MB driver log", "log", repeat.driver_log, GB // 5),
        ):
            logs = [self.store(f"times{times}.{suffix}", make(times * size)) for times in (1, 10)]
            once, tenfold = side_by_side([self.check(log) for log in logs], 5)
            show(name, "gpudoctor", once, None)
            show(f"Ten times that: {tenfold.seconds / once.seconds:.1f} times as long", "gpudoctor", tenfold, None)

    def small(self) -> None:
        [own] = side_by_side([self.check(repeat.RECORDINGS / "mllib-scheduled")], 31)
        show("The recording `mllib-scheduled`", "gpudoctor", own, None)

    def store_case(self, name: str, case: shapes.Case) -> list[Path]:
        """Writes the files with `zstd -1`, and holds the report on them to the totals."""
        folder = self.folder / name
        folder.mkdir()
        print(f"bench: writing {name}", file=sys.stderr)
        files = [folder / f"{file}.zstd" for file in case.files]
        for file, pieces in zip(files, case.files.values(), strict=True):
            with subprocess.Popen(["zstd", "-1", "-q", "-o", file], stdin=subprocess.PIPE, text=True) as writer:
                assert writer.stdin
                writer.stdin.writelines(pieces)
            if writer.returncode:
                sys.exit(f"bench: could not write {file}")
        report = self.report(*files)
        for path, total in case.totals().items():
            counted: object = reduce(getitem, path.split("."), report)
            if counted != total:
                sys.exit(f"bench: in {name}, gpudoctor has {counted} for {path}, which is {total}")
        if len(report["sources"]) != len(files):
            sys.exit(f"bench: in {name}, gpudoctor read only {report['sources']}")
        return files

    def shapes(self) -> None:
        columns = ["Shape", "Time", "× `zstd -dc`", "CPU time", "Peak memory", "Time at ten times the size"]  # noqa: RUF001
        print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
        for name in self.wanted_shapes:
            shape = shapes.SHAPES[name]
            size = round(shape.size * self.size)
            sizes = (size, size // 10 if shape.is_largest else size * 10)
            files, other_files = (self.store_case(f"{name}-{each}", shape.make(each)) for each in sizes)
            commands: list[Command] = [["zstd", "-dc", *files], self.check(*files), self.check(*other_files)]
            floor, own, other = side_by_side(commands, 3)
            growth = own.seconds / other.seconds if shape.is_largest else other.seconds / own.seconds
            print(
                f"| {shape.title.format(size)} | {own.seconds:.2f} s | {own.seconds / floor.seconds:.1f} "
                f"| {own.cpu_seconds:.2f} s | {own.megabytes:,.0f} MB "
                f"| {growth:.1f} times{' that of a tenth' if shape.is_largest else ''} |",
                flush=True,
            )
            for file in files + other_files:
                file.unlink()


def bench(parts: Sequence[str], log: Path | None, wanted_shapes: Sequence[str], size: float) -> None:
    if missing := [program for program in ("go", "zstd", "time") if not shutil.which(program)]:
        sys.exit(f"bench: {' and '.join(missing)} must be on PATH; time is GNU's")
    if log and (log.suffix != ".zstd" or not log.is_file()):
        sys.exit("bench: --log takes an event log in one file, whose name ends in .zstd")
    with tempfile.TemporaryDirectory(prefix="gpudoctor-bench-") as folder:
        runner = Bench(Path(folder), log, wanted_shapes, size)
        readers = [part for part in parts if part != "shapes"]
        if readers:
            print("| Log | Reader | Time | × `zstd -dc` | Peak memory |\n|---|---|---|---|---|")  # noqa: RUF001
        for part in readers:
            getattr(runner, part)()
        if "shapes" in parts:
            print()
            runner.shapes()
