#!/usr/bin/env python3
"""Holds the mocks of EMR and Dataproc to the vendors' SDKs, and runs gpudoctor against moto and the SDK's own replies.

Everything listens on loopback. A request for any other host arrives at a proxy that passes nothing on.
"""

import contextlib
import gzip
import json
import logging
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from install import CACHE, install_packages
from processes import build_program, free_port

SDKS = CACHE / "cloud-sdks"
PACKAGES = ("moto[server]==5.2.5", "google-cloud-dataproc==5.32.0")
APP_ID = "application_1767607200000_0001"
SUBMITTED = f"26/01/05 10:00:01 INFO YarnClientImpl: Submitted application {APP_ID}\n"

Command = Callable[..., subprocess.CompletedProcess[str]]


def expect(what: str, got: object, wanted: object) -> None:
    if got != wanted:
        sys.exit(f"{what}: got {got!r}, want {wanted!r}")
    print(f"ok  {what}")


@contextlib.contextmanager
def serve(replies: dict[str, str], asked: list[str]) -> Iterator[str]:
    """Answer the paths that have a reply and refuse all else, and note each request."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self) -> None:
            asked.append(self.path)
            reply = replies.get(self.path.split("?")[0], "").encode()
            self.send_response(200 if reply else 404)
            self.send_header("Content-Length", str(len(reply)))
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_HEAD = do_POST = do_PUT = do_CONNECT = answer

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def confine(proxy: str, home: str) -> None:
    """Take the user's logins out of the environment, and send whatever strays to the proxy."""
    for name in list(os.environ):
        if re.match(r"(?i)(AWS|GOOGLE|CLOUDSDK|GPUDOCTOR)_|\w+_proxy$", name):
            del os.environ[name]
    for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "AWS_EC2_METADATA_SERVICE_ENDPOINT"):
        os.environ[name] = f"http://{proxy}"
    os.environ.update(NO_PROXY="127.0.0.1", GCE_METADATA_HOST=proxy, AWS_EC2_METADATA_DISABLED="true", HOME=home)
    os.environ.update(AWS_ACCESS_KEY_ID="lab", AWS_SECRET_ACCESS_KEY="lab", CLOUDSDK_AUTH_ACCESS_TOKEN="lab")
    os.environ.update(AWS_DEFAULT_REGION="us-east-1")


def event_log(root: Path) -> bytes:
    """A recording of real Spark, under an id of YARN's."""
    text = (root / "testdata/eventlogs/codecs/local-1798205092261").read_bytes()
    return text.replace(b"local-1798205092261", APP_ID.encode())


def prove_emr(root: Path, gpudoctor: Command) -> None:
    import boto3
    from botocore.validate import ParamValidator
    from moto.server import ThreadedMotoServer

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    port = free_port()
    moto = ThreadedMotoServer("127.0.0.1", port, verbose=False)
    moto.start()
    os.environ["AWS_ENDPOINT_URL"] = os.environ["AWS_ENDPOINT_URL_STS"] = f"http://127.0.0.1:{port}"
    emr, s3 = boto3.client("emr"), boto3.client("s3")

    replies = {path.stem: json.loads(path.read_text()) for path in root.glob("internal/cluster/emr/testdata/*.json")}
    for call, reply in sorted(replies.items()):
        faults = ParamValidator().validate(reply, emr.meta.service_model.operation_model(call).output_shape)
        expect(f"botocore knows every field of the mock's {call}", faults.generate_report(), "")

    groups = [
        {"InstanceRole": "MASTER", "InstanceType": "m5.xlarge", "InstanceCount": 1},
        {"InstanceRole": "CORE", "InstanceType": "g5.4xlarge", "InstanceCount": 2},
    ]
    arguments = ["spark-submit", "--conf", "spark.task.resource.gpu.amount=1", "s3://code/etl.py"]
    cluster = emr.run_job_flow(
        Name="lab",
        ReleaseLabel="emr-7.5.0",
        LogUri="s3://logs/emr/",
        Instances={"InstanceGroups": groups},
        Configurations=replies["DescribeCluster"]["Cluster"]["Configurations"],
        Steps=[{"Name": "etl", "HadoopJarStep": {"Jar": "command-runner.jar", "Args": arguments}}],
    )["JobFlowId"]
    step = emr.list_steps(ClusterId=cluster)["Steps"][0]["Id"]
    # Of a cluster that is up, gpudoctor would try the primary node, whose name moto makes up.
    emr.terminate_job_flows(JobFlowIds=[cluster])
    s3.create_bucket(Bucket="logs")
    s3.put_object(Bucket="logs", Key=f"emr/{cluster}/steps/{step}/stderr.gz", Body=gzip.compress(SUBMITTED.encode()))
    s3.put_object(Bucket="logs", Key=f"events/{APP_ID}", Body=event_log(root))

    target = f"emr://{cluster}/{step}"
    report = json.loads(gpudoctor("check", target, "--format=json").stdout)
    expect(
        "check finds a step's event log on moto", (report["application"]["id"], report["verdict"]), (APP_ID, "cpu-only")
    )
    expect("tune takes the workers' type", "Sized for g5.4xlarge" in gpudoctor("tune", target).stdout, True)
    expect("lint reads the step over its cluster", "task-slots" in gpudoctor("lint", target).stdout, True)
    scan = json.loads(gpudoctor("scan", f"emr://{cluster}", "--format=json", "--cache=none").stdout)
    expect("scan reads the cluster's step", (scan["logs"]["found"], scan["logs"]["unreadable"]), (1, 0))
    expect("a wrong cluster", "aws emr list-clusters" in gpudoctor("check", f"emr://j-NONE/{step}").stderr, True)
    expect("a wrong step", "aws emr list-steps" in gpudoctor("check", f"emr://{cluster}/s-NONE").stderr, True)

    table = (root / "internal/spark/testdata/ec2_types.txt").read_text().splitlines()
    listed = boto3.client("ec2").describe_instance_types(InstanceTypes=[line.split()[0] for line in table])
    expect("the sizes of EC2's types", sorted(map(size_of, listed["InstanceTypes"])), sorted(table))
    moto.stop()


def size_of(kind: dict[str, Any]) -> str:
    gpu = kind["GpuInfo"]["Gpus"][0]
    cores, memory = kind["VCpuInfo"]["DefaultVCpus"], kind["MemoryInfo"]["SizeInMiB"]
    return f"{kind['InstanceType']} {cores} {memory} {gpu['Count']} {gpu['MemoryInfo']['SizeInMiB']}"


def prove_dataproc(root: Path, gpudoctor: Command) -> None:
    import google.auth.credentials
    import google.cloud.dataproc_v1 as sdk

    def as_sent(kind: Any, name: str) -> str:  # noqa: ANN401
        """Fails on a field that the SDK does not know."""
        record = kind.from_json((root / f"internal/cluster/dataproc/testdata/{name}.json").read_text())
        print(f"ok  Google's SDK knows every field of the mock's {name}")
        return str(kind.to_json(record, use_integers_for_enums=False))

    job, cluster, batch = as_sent(sdk.Job, "job"), as_sent(sdk.Cluster, "cluster"), as_sent(sdk.Batch, "batch")
    region, location = "/v1/projects/synthetic/regions/us-central1", "/v1/projects/synthetic/locations/us-central1"
    replies = {
        f"{region}/jobs/first": job,
        f"{region}/jobs": f'{{"jobs": [{job}]}}',
        f"{region}/clusters/gpus": cluster,
        f"{location}/batches/serverless": batch,
        f"{location}/batches": f'{{"batches": [{batch}]}}',
    }
    asked: list[str] = []
    with serve(replies, asked) as api, serve({}, []) as storage, tempfile.TemporaryDirectory() as logs:

        def client(kind: Any) -> Any:  # noqa: ANN401
            transport = kind.get_transport_class("rest")
            return kind(
                transport=transport(
                    host=api, url_scheme="http", credentials=google.auth.credentials.AnonymousCredentials()
                )
            )

        where = {"project_id": "synthetic", "region": "us-central1"}
        client(sdk.JobControllerClient).get_job(job_id="first", **where)
        client(sdk.JobControllerClient).list_jobs(request={"cluster_name": "gpus", "page_size": 200, **where})
        client(sdk.ClusterControllerClient).get_cluster(cluster_name="gpus", **where)
        client(sdk.BatchControllerClient).get_batch(name=f"{location[4:]}/batches/serverless")
        client(sdk.BatchControllerClient).list_batches(request={"parent": location[4:], "page_size": 200})
        by_sdk = set(map(without_format, asked))
        asked.clear()

        os.environ.update(CLOUDSDK_API_ENDPOINT_OVERRIDES_DATAPROC=f"http://{api}", STORAGE_EMULATOR_HOST=storage)
        Path(logs, APP_ID).write_bytes(event_log(root))
        name = "dataproc://synthetic/us-central1"
        report = json.loads(gpudoctor("check", f"{name}/first", "--log-dir", logs, "--format=json").stdout)
        expect("check reads the SDK's job", (report["application"]["id"], report["outcome"]), (APP_ID, "succeeded"))
        advice = gpudoctor("tune", f"{name}/first", "--log-dir", logs).stdout
        expect("tune takes the SDK's workers", "Sized for n1-standard-32 with 2 nvidia-tesla-t4" in advice, True)
        gpudoctor("check", f"{name}/batches/serverless")
        gpudoctor("check", f"{name}/clusters/gpus")
        gpudoctor("check", name)
        expect("the SDK's requests that gpudoctor does not make alike", by_sdk - set(map(without_format, asked)), set())


def without_format(request: str) -> str:
    """Leaves out the parameter by which the SDK asks for enums as numbers."""
    path, _, query = request.partition("?")
    return " ".join([path, *sorted(part for part in query.split("&") if part and "alt=" not in part)])


def prove_clouds(root: Path) -> None:
    CACHE.mkdir(parents=True, exist_ok=True)
    install_packages(SDKS, *PACKAGES)
    sys.path.insert(0, str(SDKS))
    strays: list[str] = []
    with tempfile.TemporaryDirectory(prefix="gpudoctor-lab-") as folder, serve({}, strays) as proxy:
        program = build_program(Path(folder))
        confine(proxy, folder)

        def gpudoctor(*arguments: str) -> subprocess.CompletedProcess[str]:
            return subprocess.run([program, *arguments], capture_output=True, text=True, check=False)

        prove_emr(root, gpudoctor)
        prove_dataproc(root, gpudoctor)
    expect("the requests that would have left this machine", strays, [])


if __name__ == "__main__":
    prove_clouds(Path(__file__).resolve().parent.parent)
