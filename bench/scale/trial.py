"""One engine on topics of its own, with the client that feeds and checks it."""

import os
import select
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BIN = Path(os.environ["MILLRACE_BIN"])
SERVERS = (Path(os.environ["MILLRACE_BROKER_DIR"]) / "address").read_text().strip()
MIB = 1 << 20
BUDGET_MIB = 512


class TrialError(Exception):
    """A result was wrong or missing, or a process failed."""


@dataclass(frozen=True)
class Job:
    name: str
    size: int = 0
    rounds: int = 0

    def words(self) -> list[str]:
        return [self.name, str(self.size), str(self.rounds)]

    def on_millrace(self, *options: str, budget_mib: int = BUDGET_MIB) -> list[str]:
        """The command, in which ID stands for the application's."""
        own = [str(BIN / "millrace-scale-job"), *self.words()]
        program = [str(BIN / "millrace-workload"), self.name] if self.name == "profiles" else own
        return [*program, "--application-id", "ID", "--memory", f"{budget_mib}MiB", *options]

    def on_streams(self, *settings: str) -> list[str]:
        return [str(Path(__file__).with_name("streams")), *settings, self.name, "--application-id", "ID"]


@dataclass(frozen=True)
class Cost:
    records: int
    seconds: float
    cpu_seconds: float
    peak_mib: float

    @property
    def rate(self) -> float:
        return self.records / self.seconds


@dataclass(frozen=True)
class Footprint:
    idle_percent: float
    threads: int
    files: int
    mib: float


class Trial:
    def __init__(
        self, command: list[str], home: Path, client: subprocess.Popen[str], partitions: int
    ) -> None:
        self._command = [home.name if word == "ID" else word for word in command]
        self._home = home
        self._client = client
        self._partitions = partitions
        self._node: subprocess.Popen[bytes] | None = None

    def start(self) -> float:
        """Returns the seconds from the process's start to a committed result in every partition."""
        self._ask("hold", "one-per-partition", self._partitions, 0, 0, 100)
        self._ask("release")
        began = time.monotonic()
        with (self._home / "node.log").open("a") as log:
            options = ["--bootstrap-servers", SERVERS, "--state-dir", str(self._home / "state")]
            self._node = subprocess.Popen([*self._command, *options], stdout=log, stderr=log)
        return self._ask("await") - began

    def stop(self) -> None:
        node, self._node = self._node, None
        if node is None:
            return
        node.terminate()
        try:
            node.wait(60)
        except subprocess.TimeoutExpired:
            node.kill()
            raise TrialError("the node did not stop") from None

    def restart(self, *, delete_state: bool = False) -> float:
        self.stop()
        if delete_state:
            shutil.rmtree(self._home / "state")
        return self.start()

    def feed(self, spread: str, records: int, keys: range, value_bytes: int = 100) -> Cost:
        """Makes the records visible at once, and measures until the last result is committed."""
        self._ask("hold", spread, records, keys.start, len(keys), value_bytes)
        (self._proc() / "clear_refs").write_text("5")  # forgets the peak so far
        cpu = self._cpu_seconds()
        began = self._ask("release")
        seconds = self._ask("await") - began
        return Cost(records, seconds, self._cpu_seconds() - cpu, self.peak_mib())

    def footprint(self, settle_seconds: float) -> Footprint:
        time.sleep(settle_seconds)
        seconds = 4
        before = self._thread_seconds()
        time.sleep(seconds)
        idle = 100 * (self._thread_seconds() - before) / seconds
        files = len(list((self._proc() / "fd").iterdir()))
        return Footprint(idle, self._status("Threads"), files, self._status("VmRSS") / 1024)

    def peak_mib(self) -> float:
        return self._status("VmHWM") / 1024

    def disk_mib(self) -> float:
        # Unlike a walk in Python, du goes on when RocksDB deletes a file under it.
        usage = subprocess.run(["du", "-sk", self._home / "state"], capture_output=True, check=False)
        return int(usage.stdout.split()[0]) / 1024

    def _ask(self, *words: object) -> float:
        assert self._client.stdin
        print(*words, file=self._client.stdin, flush=True)
        return self.answer()

    def answer(self) -> float:
        assert self._client.stdout
        while not select.select([self._client.stdout], [], [], 1)[0]:
            if self._node and self._node.poll() is not None:
                raise TrialError(f"the node exited with status {self._node.returncode}")
        line = self._client.stdout.readline()
        if not line:
            raise TrialError("the check failed")
        return float(line)

    def _proc(self) -> Path:
        assert self._node
        return Path(f"/proc/{self._node.pid}")

    def _status(self, field: str) -> int:
        return int((self._proc() / "status").read_text().partition(f"\n{field}:")[2].split()[0])

    def _cpu_seconds(self) -> float:
        fields = (self._proc() / "stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def _thread_seconds(self) -> float:
        """Finer than the process's count, but without threads that have ended."""
        return sum(int(path.read_text().split()[0]) for path in self._proc().glob("task/*/schedstat")) / 1e9


@contextmanager
def running(job: Job, command: list[str], partitions: int = 4, codec: str = "none") -> Iterator[Trial]:
    """The engine is yet to be started. A failed trial leaves its log and state behind."""
    home = Path(tempfile.gettempdir()) / f"scale-{time.time_ns():x}"
    home.mkdir()
    words = [str(BIN / "millrace-scale-client"), SERVERS, home.name, str(partitions), codec, *job.words()]
    try:
        # In a session of its own, so that it deletes the topics after an interrupt too.
        with subprocess.Popen(
            words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, start_new_session=True
        ) as client:
            trial = Trial(command, home, client, partitions)
            try:
                trial.answer()
                yield trial
            finally:
                trial.stop()
        if client.returncode != 0:
            raise TrialError("the last check failed")
    except TrialError as error:
        raise TrialError(f"{error}: see {home}") from None
    shutil.rmtree(home)
