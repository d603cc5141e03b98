"""Kafka's own tools feed an application, read its output and show its lag."""

import subprocess

import rig


class KafkaTools(rig.CommandTest):
    on_kafka = True

    def tool(self, name, *words, given=""):
        line = [rig.ROOT / "scripts/kafka", "tool", name, "--bootstrap-server", self.broker, *words]
        return subprocess.run(line, input=given, text=True, stdout=subprocess.PIPE, check=True).stdout

    def test_word_count(self):
        application, lines, counts = self.topic, f"{self.topic}-in", f"{self.topic}-out"
        self.millrace("topic", "create", lines, counts, "-p", "1")
        self.tool("ConsoleProducer", "--topic", lines, given="to be or\nnot to be\n")
        bindings = ["--bind", f"lines={lines}", "--bind", f"word-counts={counts}"]
        self.call(
            "word-count", "--application-id", application, *bindings, "--keep-every-update", "--until-idle"
        )

        reading = ["--from-beginning", "--isolation-level", "read_committed", "--max-messages", "6"]
        printed = self.tool(
            "consumer.ConsoleConsumer", "--topic", counts, *reading, "--property", "print.key=true"
        )
        updates = [line.split("\t") for line in printed.splitlines() if "\t" in line]
        self.assertEqual(dict(updates), {"to": "2", "be": "2", "or": "1", "not": "1"})

        self.millrace("produce", lines, given="a\nb\nc\n")
        described = self.tool("consumer.group.ConsumerGroupCommand", "--describe", "--group", application)
        rows = [line.split()[2:6] for line in described.splitlines() if f" {lines} " in line]
        self.assertEqual(rows, [["0", "2", "5", "3"]], "partition, offset, end and lag")
