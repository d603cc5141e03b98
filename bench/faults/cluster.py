"""The brokers, the nodes and the witness together, and waiting for them."""

import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from child import tied
from proxy import Proxy
from servers import APPLICATION, BROKER_PORTS, Broker, Node, addresses, behind_proxy, proxied


class CampaignError(Exception):
    """The campaign can't go on."""


class Cluster:
    def __init__(self, program: Path, flags: list[str], work: Path, patience: float) -> None:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        self.proxy = Proxy({proxied(port): behind_proxy(port) for port in BROKER_PORTS})
        self.brokers = [Broker(port, work) for port in BROKER_PORTS]
        self.nodes = [Node(number, program, flags, work) for number in range(3)]
        self.exits: list[str] = []
        """Those of nodes that the campaign did not cause."""
        self.coordinator = self.nodes[0]
        self._patience = patience
        self._journal = work / "campaign.log"
        command = [*os.environ["MILLRACE_WITNESS"].splitlines(), addresses(BROKER_PORTS), APPLICATION]
        with (work / "witness.log").open("w") as log:
            self._witness = subprocess.Popen(
                tied(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
            )

    def close(self) -> None:
        self._witness.kill()
        self._witness.wait()
        for server in [*self.nodes, *self.brokers]:
            server.kill()
        for node in self.nodes:
            subprocess.run(["umount", node.disk], check=True)

    def say(self, text: str) -> None:
        line = f"{time.strftime('%H:%M:%S')} {text}"
        print(line, flush=True)
        with self._journal.open("a") as journal:
            print(line, file=journal)

    def ask(self, order: str) -> str:
        """One of the orders in Witness.java."""
        assert self._witness.stdin and self._witness.stdout
        print(order, file=self._witness.stdin, flush=True)
        answer: str = self._witness.stdout.readline()
        if not answer:
            raise CampaignError("the witness has ended: see witness.log")
        return answer.strip()

    def start(self) -> None:
        for broker in self.brokers:
            broker.start()
        self.await_brokers()
        self.ask("begin")
        for node in self.nodes:
            node.start()
        self.await_health()
        self.await_output()
        self.ask("hasten clean-up")

    def finish(self) -> int:
        """Ends the input and the nodes, sees all output, and returns the number of lines."""
        lines = int(self.ask("end"))
        self.wait("the rest of the output", lambda: self.ask("is complete") == "true")
        for node in self.nodes:
            self.stop(node)
        self.wait("the end of the output topics", lambda: self.ask("has read all") == "true")
        self._supervise()
        return lines

    def stop(self, node: Node) -> None:
        began = time.monotonic()
        status = node.terminate(self._patience)
        self.say(f"  SIGTERM has ended node {node.name} in {time.monotonic() - began:.1f} s")
        if status != 0:
            self._note_exit(node, f"after SIGTERM, with status {status}")

    def _note_exit(self, node: Node, how: str) -> None:
        last_line = node.log.read_text(errors="replace").rstrip().rpartition("\n")[2]
        self.exits.append(f"node {node.name} ended {how}: {last_line}")
        self.say(self.exits[-1])

    def _supervise(self) -> None:
        """Does what a service manager would, and no more."""
        for node in self.nodes:
            if (status := node.take_exit()) is not None:
                self._note_exit(node, f"by itself, with status {status}")
                time.sleep(1)
                node.start()
        for broker in self.brokers:
            if (status := broker.take_exit()) is not None:
                self.say(f"{broker.name} ended by itself, with status {status}")
                broker.start()
        if problem := self.ask("problem"):
            raise CampaignError(f"the output is wrong: {problem}")

    def watch(
        self, seconds: float, condition: Callable[[], bool] = lambda: False, pause: float = 0.1
    ) -> bool:
        """Supervises until the condition holds, or the time is up."""
        deadline = time.monotonic() + seconds
        while True:
            self._supervise()
            if condition():
                return True
            if time.monotonic() > deadline:
                return False
            time.sleep(pause)

    def wait(self, what: str, condition: Callable[[], bool], pause: float = 0.1) -> None:
        if not self.watch(self._patience, condition, pause):
            raise CampaignError(f"waited {self._patience:.0f} s in vain for {what}")

    def await_output(self) -> float:
        """Returns the seconds until every task has handled input that is newer than this call."""
        began = time.monotonic()
        sent = int(self.ask("sent"))
        self.wait("output", lambda: int(self.ask("done")) > sent)
        return time.monotonic() - began

    def await_brokers(self) -> None:
        self.wait("three brokers in sync", lambda: self.ask("is in sync") == "true", pause=1)

    def await_health(self) -> None:
        self.wait("three nodes with all tasks running", self._is_healthy, pause=0.5)

    def _is_healthy(self) -> bool:
        if not (status := self.nodes[0].status()):
            return False
        for task in status["tasks"]:
            if task["state"] == "halted":
                raise CampaignError(f"task {task['name']} has halted: {task['failure']}")
        members = {node["name"]: node for node in status["nodes"] if node["answered"]}
        for node in self.nodes:
            if node.name in members and members[node.name]["coordinates"]:
                self.coordinator = node
        return (
            len(status["nodes"]) == len(members) == len(self.nodes)
            and {task["owner"] for task in status["tasks"]} == set(members)
            and all(task["state"] == "running" and not task["moving_to"] for task in status["tasks"])
        )
