"""Nodes on a broker that this test starts, freezes and configures."""

import signal
import subprocess
import time

from metadata_proxy import MetadataProxy
from rig import ROOT, CommandTest
from secure_broker import free_ports


class SingleBroker(CommandTest):
    def setUp(self):
        super().setUp()
        port, controller_port, client_port, proxy_port = free_ports(4)
        self.proxy = self.enterContext(MetadataProxy(proxy_port, client_port))
        self.addCleanup(self.proxy.shutdown)
        internal = f"PLAINTEXT://127.0.0.1:{port}"
        settings = [
            f"listeners={internal},CONTROLLER://127.0.0.1:{controller_port},CLIENT://127.0.0.1:{client_port}",
            f"advertised.listeners={internal},CLIENT://127.0.0.1:{proxy_port}",
            "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,CLIENT:PLAINTEXT",
            "broker.session.timeout.ms=3000",
            "broker.heartbeat.interval.ms=500",
        ]
        line = [ROOT / "scripts/kafka", "small", self.folder / "broker", str(port), *settings]
        self.broker = self.enterContext(subprocess.Popen(line))
        self.addCleanup(self.broker.kill)
        self.environment["MILLRACE_BOOTSTRAP_SERVERS"] = f"127.0.0.1:{proxy_port}"
        self.nodes = {}
        self.wait_until(lambda: self.start("millrace", "topic", "list").wait() == 0)

    def start_node(self, name):
        flags = ["--create-topics", "--partitions", "2", "-X", "topic.metadata.refresh.interval.ms=300"]
        with (self.folder / name).open("w") as log:
            self.nodes[name] = self.start("word-count", *flags, stdout=subprocess.DEVNULL, stderr=log)
        self.wait_until(lambda: "tasks are running" in self.read_log(name))

    def read_log(self, name):
        return (self.folder / name).read_text()

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline, [self.read_log(name) for name in self.nodes])
            for name, node in self.nodes.items():
                self.assertIsNone(node.poll(), self.read_log(name))
            time.sleep(0.2)

    def read_counts(self):
        output, _ = self.start("millrace", "consume", "word-counts", "--no-keys").communicate()
        return [int(count) for count in output.split()]

    def check_next_count(self, expected):
        self.millrace("produce", "lines", given="word\n")
        self.wait_until(lambda: len(self.read_counts()) >= expected)
        self.assertEqual(self.read_counts(), list(range(1, expected + 1)))

    def test_nodes_recover_from_an_empty_broker_list_and_from_a_frozen_broker(self):
        self.start_node("a")
        self.check_next_count(1)

        # After a freeze, clients receive such responses only if they win a race with the broker's heartbeat.
        self.proxy.hides_broker = True
        time.sleep(3)
        self.proxy.hides_broker = False
        self.check_next_count(2)
        # A producer that does not find the broker again is replaced after its commit times out.
        self.assertNotRegex(self.read_log("a"), "Failed to flush|failed delivery")

        # With two nodes, heartbeats keep transactions in progress.
        self.start_node("b")
        self.broker.send_signal(signal.SIGSTOP)
        time.sleep(4)
        self.broker.send_signal(signal.SIGCONT)
        self.check_next_count(3)
