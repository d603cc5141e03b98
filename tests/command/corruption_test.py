"""The command on a corrupt embedded log."""

import contextlib
import sqlite3

import rig


class Corruption(rig.CommandTest):
    def corrupt_log(self, statement):
        self.millrace("topic", "create", self.topic, "-p", "1")
        self.produce("value\n")
        with contextlib.closing(sqlite3.connect(self.folder / "millrace-data/log.sqlite")) as log, log:
            log.execute(statement)

    def test_consume_fails_with_the_location(self):
        self.corrupt_log("UPDATE batches SET records = CAST(replace(records, 'value', 'valud') AS BLOB)")
        self.assertIn(f"corrupt in topic '{self.topic}', partition 0, at offset 0", self.consume(code=1))

    def test_a_topic_with_corrupt_metadata_can_be_deleted(self):
        self.corrupt_log("UPDATE topics SET partitions = 3")
        self.assertIn(f"corrupt in topic '{self.topic}'", self.millrace("topic", "list", code=1))
        self.millrace("topic", "delete", self.topic)
        self.assertNotIn(self.topic, self.millrace("topic", "list"))
