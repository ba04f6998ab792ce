"""Starting the lab's processes, and stopping every one of them."""

import contextlib
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

# Short-lived JVMs start about twice as fast without the optimising compiler, and take a sixth less CPU again without
# the verifier and the parallel collector.
JVM_OPTIONS = (
    "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    " -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote -XX:-PrintWarnings"
    " -Duser.timezone=UTC -Duser.name=spark -Duser.home=/tmp"
)


def build_program(folder: Path) -> Path:
    """Build gpudoctor into a folder, and return its path."""
    program = folder / "gpudoctor"
    subprocess.run(["go", "build", "-o", program, "./cmd/gpudoctor"], cwd=Path(__file__).parent.parent, check=True)
    return program


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_for(what: str, ready: Callable[[], bool], seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not ready():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.2)


def stop(process: subprocess.Popen[bytes]) -> None:
    """Kill a process that the lab started, with its executors and Python workers."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Processes:
    """Runs programs in one folder, each with a log there, and stops them all when its `with` block ends."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.running: list[subprocess.Popen[bytes]] = []
        # What must end before the programs do.
        self.closing = contextlib.ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.close()
        for process in reversed(self.running):
            stop(process)

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text(errors="replace")

    def start(self, name: str, command: Sequence[str | Path], env: Mapping[str, str]) -> subprocess.Popen[bytes]:
        with (self.folder / f"{name}.log").open("wb") as output:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env={**os.environ, **env},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
        self.running.append(process)
        return process

    def finish(self, name: str, command: Sequence[str | Path], env: Mapping[str, str], status: int = 0) -> None:
        """Run a program, and fail unless it ends with the given status."""
        if (got := self.start(name, command, env).wait(timeout=600)) != status:
            raise RuntimeError(f"{name} exited {got}, not {status}:\n{self.log(name)[-4000:]}")

    def serve(self, name: str, command: Sequence[str | Path], env: Mapping[str, str], ready: str) -> None:
        """Start a server, and wait until its log says that it is ready."""
        process = self.start(name, command, env)
        wait_for(name, lambda: ready in self.log(name) or process.poll() is not None)
        if process.poll() is not None:
            raise RuntimeError(f"{name} exited:\n{self.log(name)[-4000:]}")
