"""A broker and a node. Their ports are fixed, since the campaign has a network namespace to itself."""

import contextlib
import http.client
import json
import os
import subprocess
import urllib.request
from pathlib import Path
from typing import Any

from child import Child

from harness import ROOT

APPLICATION = "words"
BROKER_PORTS = [9010, 9020, 9030]
TRANSACTION_TIMEOUT = 30
"""Millrace's default, in seconds."""


def addresses(ports: list[int]) -> str:
    return ",".join(f"127.0.0.1:{port}" for port in ports)


def behind_proxy(port: int) -> int:
    """A broker's listener for the nodes."""
    return port + 2


def proxied(port: int) -> int:
    """Where the nodes reach that listener."""
    return port + 3


def size_of(folder: Path, pattern: str = "*") -> int:
    total = 0
    for file in folder.rglob(pattern):
        # A running server may delete any file.
        with contextlib.suppress(FileNotFoundError):
            total += file.stat().st_size
    return total


class Broker(Child):
    def __init__(self, port: int, work: Path) -> None:
        self.port = port
        number = BROKER_PORTS.index(port) + 1
        self._folder = work / f"broker-{number}"
        self._folder.mkdir()
        own = f"PLAINTEXT://127.0.0.1:{port},NODES://127.0.0.1"
        settings = {
            "node.id": number,
            "listeners": f"{own}:{behind_proxy(port)},CONTROLLER://127.0.0.1:{port + 1}",
            "advertised.listeners": f"{own}:{proxied(port)}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,NODES:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "controller.quorum.voters": ",".join(
                f"{index + 1}@127.0.0.1:{each + 1}" for index, each in enumerate(BROKER_PORTS)
            ),
            "default.replication.factor": 3,
            "min.insync.replicas": 2,
            "offsets.topic.replication.factor": 3,
            "transaction.state.log.replication.factor": 3,
            "transaction.state.log.min.isr": 2,
            "transaction.state.log.num.partitions": 6,
            # What a broker does every five minutes should happen often in one campaign.
            "log.retention.check.interval.ms": 15_000,
            "leader.imbalance.check.interval.seconds": 30,
            # For three brokers on a small machine.
            "log.cleaner.dedupe.buffer.size": 8 << 20,
            "log.index.size.max.bytes": 1 << 20,
            "num.network.threads": 1,
            "num.io.threads": 2,
        }
        command = [str(ROOT / "scripts/kafka"), "small", str(self._folder), str(port)]
        command += [f"{name}={value}" for name, value in settings.items()]
        super().__init__(f"broker {number}", command, self._folder / "broker.log")

    def internal_topics(self) -> dict[str, int]:
        """The bytes of this broker's replicas, for each topic that the nodes have made."""
        sizes: dict[str, int] = {}
        for partition in (self._folder / "data").glob(f"{APPLICATION}-millrace-*"):
            topic = partition.name.rpartition("-")[0]
            sizes[topic] = sizes.get(topic, 0) + size_of(partition, "*.log")
        return sizes


class Node(Child):
    def __init__(self, number: int, program: Path, flags: list[str], work: Path) -> None:
        name = "abc"[number]
        self.disk = work / f"disk-{name}"
        self.disk.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=128m", "none", self.disk], check=True)
        self.state = self.disk / "state"
        self.old_state = work / f"old-state-{name}"
        self._http = f"127.0.0.1:{8000 + number}"
        command = [str(program), "campaign", APPLICATION, "--node-name", name, "-X", f"client.id={name}"]
        command += ["--bootstrap-servers", addresses([proxied(port) for port in BROKER_PORTS])]
        command += ["--state-dir", str(self.state), "--http-listen", self._http, "--threads", "2", *flags]
        super().__init__(name, command, work / f"node-{name}.log")

    def status(self) -> dict[str, Any] | None:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with direct.open(f"http://{self._http}/api/v1/status", timeout=10) as answer:
                status: dict[str, Any] = json.load(answer)
                return status
        except OSError, http.client.HTTPException:
            return None

    def usage(self) -> dict[str, float]:
        process = Path(f"/proc/{self.pid}")
        resident_pages = int((process / "statm").read_text().split()[1])
        return {
            "memory, MB": resident_pages * os.sysconf("SC_PAGE_SIZE") / 1e6,
            "threads": len(list((process / "task").iterdir())),
            "open files": len(list((process / "fd").iterdir())),
            "disk, MB": size_of(self.state) / 1e6,
        }
