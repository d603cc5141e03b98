"""The processes that the campaign starts."""

import contextlib
import signal
import subprocess
from pathlib import Path


def tied(command: list[str]) -> list[str]:
    """The same command, killed when the campaign ends in any way."""
    return ["setpriv", "--pdeathsig", "KILL", *command]


class Child:
    """A command that is started again and again, with its output appended to one file."""

    def __init__(self, name: str, command: list[str], log: Path) -> None:
        self.name = name
        self.log = log
        self._command = tied(command)
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process else None

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(self._command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def send(self, number: signal.Signals) -> None:
        if self._process:
            self._process.send_signal(number)

    def kill(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        self._process = None

    def terminate(self, patience: float) -> int:
        """Returns its status after SIGTERM, or after SIGKILL if that took too long."""
        assert self._process
        process = self._process
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(patience)
        self.kill()
        return process.returncode

    def take_exit(self) -> int | None:
        """Its status, once, if it has ended without `kill`."""
        status = self._process.poll() if self._process else None
        if status is not None:
            self._process = None
        return status
