#!/usr/bin/env python3
"""Real Spark and the real RAPIDS plugin, on one machine with no GPU. See docs/development.md."""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import bench
from cluster import Cluster
from hadoop import start_hadoop
from install import PROMETHEUS, RELEASES, install, install_servers
from kube import start_kubernetes
from previews import prove_preview
from prove import prove
from record import SCENARIOS, record
from rerun import RUNS, rerun
from servers import start_kdc, start_s3
from shapes import SHAPES
from stores import install_emulators, start_azure, start_gcs
from support_tables import write_tables

ROOT = Path(__file__).resolve().parent.parent
# The part "local" has no server, for jobs in local mode.
PARTS = ("standalone", "history", "local", "hadoop", "s3", "gcs", "azure", "kerberos", "prometheus", "kubernetes")


def up(arguments: argparse.Namespace) -> None:
    """Run the servers until standard input closes, so that they cannot outlive a test that is killed."""
    release = RELEASES[arguments.spark]
    with tempfile.TemporaryDirectory(prefix="gpudoctor-lab-") as folder, Cluster(release.home, Path(folder)) as lab:
        env = lab.environment()
        where: dict[str, object] = {
            "events": str(lab.events),
            "spark_home": str(release.home),
            "plugin_jar": str(release.jar),
            "env": env,
        }
        parts = arguments.parts or ["standalone", "history"]
        if "standalone" in parts:
            lab.start_master()
            for worker in arguments.worker or [{}]:
                lab.start_worker(**worker)
            where |= {"master": lab.master, "master_ui": lab.master_ui}
        if "history" in parts:
            where["history"] = lab.start_history()
        if "s3" in parts:
            env |= start_s3(lab)
        if "gcs" in parts:
            env |= start_gcs(lab)
        if "azure" in parts:
            env |= start_azure(lab)
        if "kerberos" in parts:
            env |= start_kdc(lab)
        if "prometheus" in parts:
            # What it scrapes is a test's to say, so that starts it.
            env["PROMETHEUS_BIN"] = str(Path(shutil.which("promtool") or PROMETHEUS / "promtool").parent)
        if "hadoop" in parts:
            where |= start_hadoop(lab, env)
        if "kubernetes" in parts:
            where |= start_kubernetes(lab, env, arguments.spark)
        print(json.dumps(where), flush=True)
        sys.stdin.read()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("install", help="install Spark, the plugin and the other servers into the cache")
    commands.add_parser("test", help="install, then run the tests that need Spark")
    serve = commands.add_parser("up", help="run servers until Ctrl-D")
    serve.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}; default: the first two")
    serve.add_argument("--spark", choices=RELEASES, default="3.5")
    serve.add_argument("--worker", action="append", type=json.loads, help='each as {"addresses": ["0"], "cores": 4}')
    again = commands.add_parser("record", help="record testdata/eventlogs again")
    again.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(SCENARIOS)}")
    pairs = commands.add_parser("rerun", help="record testdata/reruns again, which the estimates of time are held to")
    pairs.add_argument("runs", nargs="*", metavar="NAME", help=f"default: all of {', '.join(RUNS)}")
    cures = commands.add_parser(
        "fixes", help="apply the fix of each fallback in jobs/fixes.sql, and ask the plugin again"
    )
    cures.add_argument("--only", default="", metavar="REGEXP", help="the queries to try; default: all")
    cures.add_argument("--keep", type=Path, metavar="DIR", help="a new folder for the logs, and each query's findings")
    commands.add_parser("support", help="write the tables of what the plugin supports again, from its jars")
    previews = commands.add_parser("preview", help="preview each query of jobs/preview.sql, and ask the plugin")
    previews.add_argument("--queries", type=Path, metavar="FILE", help="other queries, in the form of jobs/preview.sql")
    previews.add_argument(
        "--keep", type=Path, metavar="DIR", help="a folder for the logs; what it has is not run again"
    )
    timing = commands.add_parser("bench", help="time gpudoctor beside zstd, the history server and NVIDIA's profiler")
    timing.add_argument("tables", nargs="*", metavar="PART", help=f"default: all of {', '.join(bench.PARTS)}")
    timing.add_argument("--log", type=Path, help="a .zstd event log for peers and codecs, in the place of a made one")
    timing.add_argument("--shape", action="append", choices=list(SHAPES), help="only this row of the part shapes")
    timing.add_argument("--size", type=float, default=1, metavar="FACTOR", help="scale the shapes, as by 0.1")
    arguments = parser.parse_args()
    for kind, known in (("names", SCENARIOS), ("runs", RUNS), ("parts", PARTS), ("tables", bench.PARTS)):
        if unknown := set(getattr(arguments, kind, [])) - set(known):
            parser.error(f"unknown: {', '.join(sorted(unknown))}")

    # Leave through the `with` blocks, which stop the daemons.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    for release in RELEASES.values():
        install(release)
    if arguments.command in ("install", "test") or set(getattr(arguments, "parts", [])) - set(PARTS[:3]):
        install_servers()
        install_emulators()
    if arguments.command == "up":
        up(arguments)
    elif arguments.command == "record":
        record(arguments.names or list(SCENARIOS), ROOT)
    elif arguments.command == "rerun":
        rerun(arguments.runs or list(RUNS), ROOT)
    elif arguments.command == "fixes":
        prove(arguments.only, arguments.keep)
    elif arguments.command == "support":
        write_tables(ROOT)
    elif arguments.command == "preview":
        prove_preview(ROOT, arguments.queries, arguments.keep)
    elif arguments.command == "bench":
        bench.bench(arguments.tables or bench.PARTS, arguments.log, arguments.shape or list(SHAPES), arguments.size)
    elif arguments.command == "test":
        test = ["go", "test", "-vet=off", "-count=1", "-timeout=25m", "-parallel=2", "./internal/testkit/labtest/..."]
        sys.exit(subprocess.run(test, cwd=ROOT, env={**os.environ, "GPUDOCTOR_LAB": "1"}, check=False).returncode)


if __name__ == "__main__":
    main()
