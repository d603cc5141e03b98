"""Nodes outlast their broker, which is this test's own."""

import subprocess
import time

from rig import ROOT, CommandTest
from secure_broker import free_ports


class Outage(CommandTest):
    def start_broker(self, port):
        # With a short session, it need not wait long for its former self to be given up.
        settings = ["broker.session.timeout.ms=3000", "broker.heartbeat.interval.ms=500"]
        line = [ROOT / "scripts/kafka", "small", self.folder / "broker", str(port), *settings]
        broker = self.enterContext(subprocess.Popen(line))
        self.addCleanup(broker.kill)
        return broker

    def start_node(self, name):
        with (self.folder / name).open("w") as log:
            flags = ["--create-topics", "--partitions", "2", "-X", "transaction.timeout.ms=3000"]
            return self.start("word-count", *flags, stdout=subprocess.DEVNULL, stderr=log)

    def wait_for(self, condition):
        deadline = time.monotonic() + 180
        while not condition():
            self.assertLess(time.monotonic(), deadline, [self.log(name) for name in self.nodes])
            for name, node in self.nodes.items():
                self.assertIsNone(node.poll(), self.log(name))
            time.sleep(0.2)

    def log(self, name):
        return (self.folder / name).read_text()

    def counts(self):
        # It fails while the broker starts.
        output, _ = self.start("millrace", "consume", "word-counts", "--no-keys").communicate()
        return output.decode().split()

    def test_counting_goes_on_after_an_outage_longer_than_a_transaction(self):
        port = free_ports(2)[0]
        self.environment["MILLRACE_BOOTSTRAP_SERVERS"] = f"127.0.0.1:{port}"
        self.nodes = {}
        broker = self.start_broker(port)
        self.wait_for(lambda: self.start("millrace", "topic", "list").wait() == 0)
        # A node that is alone commits nothing while it is idle, and so would not notice.
        self.nodes = {name: self.start_node(name) for name in "ab"}
        self.wait_for(lambda: all("tasks are running" in self.log(name) for name in self.nodes))
        self.millrace("produce", "lines", given="word\n")
        self.wait_for(lambda: self.counts() == ["1"])

        rejoins = {name: self.log(name).count("will join again") for name in self.nodes}
        broker.kill()
        broker.wait()
        self.wait_for(
            lambda: all(self.log(name).count("will join again") > rejoins[name] for name in rejoins)
        )
        self.start_broker(port)
        self.wait_for(self.counts)

        self.millrace("produce", "lines", given="word\n")
        self.wait_for(lambda: len(self.counts()) > 1)
        for name, node in self.nodes.items():
            node.terminate()
            self.assertEqual(node.wait(), 0, self.log(name))
        self.assertEqual(self.counts(), ["1", "2"])
