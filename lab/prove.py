"""Holds the fixes that gpudoctor prints for a fallback to the real plugin. jobs/fixes.py does the asking."""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from install import PANDAS, RELEASES, Release, install_pandas
from processes import build_program

Outcomes = dict[str, dict[str, Any]]

CONF = {
    "spark.plugins": "com.nvidia.spark.SQLPlugin",
    "spark.rapids.sql.mode": "explainOnly",
    "spark.rapids.skipGpuArchitectureCheck": "true",
    # With adaptive execution, an explain-only run refuses operators that a real one takes.
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.ui.enabled": "false",
    # Its queries are over before the second compiler would pay.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
}
CURES = ("setting", "rewrite", "release")
LEAST_CURED = 0.7


def ask(release: Release, gpudoctor: Path, wanted: str, folder: Path) -> Outcomes:
    folder.mkdir(parents=True)
    log, outcomes = folder / "driver.log", folder / "outcomes.jsonl"
    submit = [release.home / "bin" / "spark-submit", "--master", "local[1]", "--driver-class-path", release.jar]
    options = [word for key, value in CONF.items() for word in ("--conf", f"{key}={value}")]
    job = [Path(__file__).with_name("jobs") / "fixes.py", gpudoctor, log, outcomes, wanted]
    env = {
        **os.environ,
        "SPARK_HOME": str(release.home),
        "PYTHONPATH": os.pathsep.join([str(release.home.parent), str(PANDAS)]),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "TZ": "UTC",
        "LC_ALL": "C.UTF-8",
    }
    with log.open("w") as output:
        command = [str(word) for word in (*submit, *options, *job)]
        if subprocess.run(command, cwd=folder, env=env, stdout=output, stderr=output, check=False).returncode:
            raise RuntimeError(f"the driver failed:\n{log.read_text()[-4000:]}")
    return {outcome["query"]: outcome for outcome in map(json.loads, outcomes.read_text().splitlines())}


def summarize(release: Release, outcomes: Outcomes, newest: Outcomes) -> bool:
    """A release that a fix names is not in the lab, so the newest stands in for it."""
    for query, outcome in outcomes.items():
        if outcome.get("upgrade") and newest[query]["end"] != "gpu":
            outcome |= {"end": "failed", "error": "the newest release refuses it too"}
        if outcome["end"] in ("failed", "none"):
            print(f"{release.plugin} {outcome['end']}: {query}", outcome.get("error", ""))
    ends = Counter(outcome["end"] for outcome in outcomes.values())
    refused = len(outcomes) - ends["gpu"]
    cured = sum(ends[cure] for cure in CURES)
    by_cure = ", ".join(f"{ends[cure]} by a {cure}" for cure in CURES)
    print(f"{release.plugin}: {len(outcomes)} queries, {refused} refused, {cured} cured ({by_cure}),", end=" ")
    print(f"{ends['failed']} failed")
    return bool(outcomes) and ends["failed"] == 0 and cured >= LEAST_CURED * refused


def prove(wanted: str, keep: Path | None) -> None:
    install_pandas()
    with tempfile.TemporaryDirectory(prefix="gpudoctor-lab-") as scratch, ThreadPoolExecutor() as pool:
        gpudoctor = build_program(Path(scratch))
        folder = keep.resolve() if keep else Path(scratch)
        runs = {each: pool.submit(ask, each, gpudoctor, wanted, folder / each.plugin) for each in RELEASES.values()}
        outcomes = {release: run.result() for release, run in runs.items()}
    newest = outcomes[max(outcomes, key=lambda release: release.plugin)]
    passed = [summarize(release, outcomes[release], newest) for release in outcomes]
    sys.exit(0 if all(passed) else 1)
