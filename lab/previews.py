"""Holds the preview of a CPU job to the real plugin. jobs/preview.py writes the job's log, and asks the plugin."""

import gzip
import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from install import RELEASES, Release, install_pandas
from processes import build_program
from support_tables import submit

CONF = {
    "spark.eventLog.enabled": "true",
    "spark.eventLog.dir": "events",
    "spark.eventLog.compress": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.ui.enabled": "false",
}
# In 150 queries.
MOST_WRONG_YES, MOST_WRONG_NO = 1, 3
LEAST_DECIDED = 2 / 3


def read_queries(path: Path) -> list[dict[str, Any]]:
    queries, batch = [], ""
    for number, line in enumerate(path.read_text().splitlines(), 1):
        if line.startswith("-- Batch: "):
            batch = line.removeprefix("-- Batch: ")
        elif line and not line.startswith("--"):
            *options, sql = line.split("; ")
            if not sql.startswith(("SELECT", "WITH", "INSERT")):
                sql = f"SELECT id, {sql} AS result FROM t"
            settings = dict(option.split("=") for option in options)
            queries.append({"name": f"line {number}", "line": line, "batch": batch, "sql": sql, "settings": settings})
    return queries


def record(release: Release, queries: list[dict[str, Any]], folder: Path) -> None:
    if (folder / "answers.json").exists():
        return
    (folder / "events").mkdir(parents=True)
    (folder / "queries.json").write_text(json.dumps(queries))
    log = folder / "driver.log"
    submit(release, "preview.py", [log, folder / "answers.json", folder / "queries.json"], CONF, log)


def previews(gpudoctor: Path, release: Release, folder: Path) -> dict[str, Counter[str]]:
    """The operators of each query, by where the preview puts them."""
    check = [
        str(gpudoctor),
        "check",
        str(folder / "events"),
        "--plugin-version",
        release.plugin,
        "-v",
        "--format",
        "json",
    ]
    report = json.loads(subprocess.run(check, stdout=subprocess.PIPE, check=False).stdout)
    counts: dict[str, Counter[str]] = {}
    for query in report["preview"]["queries"]:
        counts.setdefault(query["description"], Counter()).update(query["operators"])
    return counts


def judge(gpudoctor: Path, release: Release, folder: Path) -> bool:
    answers = json.loads((folder / "answers.json").read_text())
    counts = previews(gpudoctor, release, folder)
    batches: dict[str, Counter[str]] = {}
    for query in json.loads((folder / "queries.json").read_text()):
        answer = answers[query["name"]]
        if "error" in answer:
            print(f"{release.plugin} not planned: {query['line']}: {answer['error'].splitlines()[0]}")
            continue
        if query["name"] not in counts:
            print(f"{release.plugin} emptied by adaptive execution: {query['line']}")
            continue
        operators = counts[query["name"]]
        said = "no" if operators["cpu"] else "undecided" if operators["unknown"] else "yes"
        if said == ("yes" if answer["refusals"] else "no"):
            said = f"wrong {said}"
        if said not in ("yes", "no"):
            print(f"{release.plugin} {said}: {query['line']}", *answer["refusals"][-1:], sep="\n    ")
        batches.setdefault(query["batch"], Counter())[said] += 1
    passed = bool(batches)
    for batch, tally in batches.items():
        figures = ", ".join(f"{tally[said]} {said}" for said in ("yes", "no", "undecided", "wrong yes", "wrong no"))
        print(f"{release.plugin}, {batch}: {tally.total()} queries, {figures}")
        passed &= "everyday" not in batch or tally["undecided"] <= (1 - LEAST_DECIDED) * tally.total()
    total = sum(batches.values(), Counter())
    scale = max(total.total(), 150) / 150
    return passed and total["wrong yes"] <= MOST_WRONG_YES * scale and total["wrong no"] <= MOST_WRONG_NO * scale


def save(folder: Path, into: Path) -> None:
    """Keep the plans, and which of them the plugin refused, for the tests that need no Spark."""
    kept = []
    for log in sorted(path for path in (folder / "events").rglob("*") if re.match(r"events_|local-", path.name)):
        for event in map(json.loads, log.read_text().replace(str(folder), "/data").splitlines()):
            if event["Event"].endswith("EnvironmentUpdate"):
                spark = {key: event["Spark Properties"][key] for key in ("spark.master", "spark.app.name")}
                system = {"user.timezone": event["System Properties"]["user.timezone"]}
                event = {"Event": event["Event"], "Spark Properties": spark, "System Properties": system}
            if re.search(r"(LogStart|EnvironmentUpdate|Application\w+|Execution(Start|End|Update))$", event["Event"]):
                kept.append(re.sub(r'"metrics": \[[^]]*]', '"metrics": []', json.dumps(event | {"details": ""})))
    into.mkdir(parents=True, exist_ok=True)
    (into / "events.gz").write_bytes(gzip.compress("".join(f"{line}\n" for line in kept).encode(), mtime=0))
    answers = json.loads((folder / "answers.json").read_text())
    with (into / "answers.tsv").open("w") as table:
        for query in json.loads((folder / "queries.json").read_text()):
            if "refusals" in (answer := answers[query["name"]]):
                print(query["name"], "cpu" if answer["refusals"] else "gpu", query["line"], sep="\t", file=table)


def prove_preview(root: Path, path: Path | None, keep: Path | None) -> None:
    install_pandas()
    queries = read_queries(path or Path(__file__).with_name("jobs") / "preview.sql")
    with tempfile.TemporaryDirectory(prefix="gpudoctor-lab-") as scratch, ThreadPoolExecutor() as pool:
        folder = keep.resolve() if keep else Path(scratch)
        for run in [pool.submit(record, each, queries, folder / each.plugin) for each in RELEASES.values()]:
            run.result()
        for each in RELEASES.values() if path is None else ():
            save(folder / each.plugin, root / "testdata" / "preview" / each.plugin)
        gpudoctor = build_program(Path(scratch))
        passed = [judge(gpudoctor, each, folder / each.plugin) for each in RELEASES.values()]
    sys.exit(0 if all(passed) else 1)
