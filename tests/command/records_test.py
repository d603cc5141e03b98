"""Topics, produce and consume, on both logs."""

import json
import signal

import rig


class Records(rig.CommandTest):
    def create(self, *words):
        self.millrace("topic", "create", self.topic, *words)
        self.addCleanup(self.millrace, "topic", "delete", self.topic)

    def test_topics(self):
        self.millrace("topic", "create", self.topic, "-p", "2", "--compact")
        self.assertIn("exists", self.millrace("topic", "create", self.topic, code=2))
        self.millrace("topic", "create", self.topic, "--if-missing")
        listed = {"name": self.topic, "partitions": 2, "cleanup": "compact"}
        self.assertIn(listed, json.loads(self.millrace("topic", "list", "--json")))
        self.assertIn("need keys", self.produce("a\n", code=1))
        self.produce("a\nb\n", "-k", "key", "-p", "1")
        described = json.loads(self.millrace("topic", "describe", self.topic, "--json"))
        self.assertEqual([partition["end"] for partition in described["partitions"]], [0, 2])
        self.assertIn("no topic", self.millrace("topic", "delete", self.topic, self.topic + "x", code=2))
        self.millrace("topic", "delete", self.topic)
        self.assertIn("no topic", self.consume(code=2))

    def test_keys_headers_and_nulls_survive_a_copy(self):
        self.create("-p", "1")
        self.produce("a\t1\t2\nb\t~\n~\t\n", "-s", r"\t", "--null", "~", "-H", "h=[x,y]", "-H", "h=")
        self.produce(self.consume("--json"), "--from-json")
        records = self.records()
        pairs = [("a", "1\t2"), ("b", None), (None, "")]
        self.assertEqual([(record["key"], record["value"]) for record in records], pairs * 2)
        self.assertEqual(records[5]["headers"], [{"name": "h", "value": "[x,y]"}, {"name": "h", "value": ""}])
        self.assertEqual(records[5]["timestamp"], records[2]["timestamp"])

    def test_keys_go_where_java_puts_them(self):
        self.create("-p", "10")
        self.produce("abc:\n", "-s", ":")
        # Java's murmur2 of "abc" is 479470107.
        self.assertEqual([record["partition"] for record in self.records()], [7])

    def test_ranges_count_records_and_not_markers(self):
        self.create("-p", "1")
        for batch in ("a\nb\n", "c\n", "d\n"):
            self.produce(batch, "--processing-guarantee", "exactly_once")
        self.assertEqual(self.consume("--last", "3"), "b\nc\nd\n")
        self.assertEqual(self.consume("--last", "99"), "a\nb\nc\nd\n")
        self.assertEqual(self.consume("--last", "0"), "")
        self.assertEqual(self.consume("--offset", "1", "-n", "2"), "b\nc\n")
        self.assertIn("partition 1", self.consume("-p", "1", code=2))

    def test_many_records_keep_their_order(self):
        self.create("-p", "1")
        text = "".join(f"{number}\n" for number in range(200_000))
        self.assertEqual(json.loads(self.produce(text, "--json"))["records"], 200_000)
        self.assertTrue(self.consume() == text)

    def test_a_bad_line_is_named_and_those_before_it_are_written(self):
        self.create("-p", "1")
        self.assertIn("line 3: 'x' is not a number", self.produce("1\n\nx\n4\n", "-V", "int32", code=1))
        self.assertIn("line 1: it has 2000000 bytes", self.produce("x" * 2_000_000, code=1))
        self.assertEqual(self.consume("-V", "int32"), "1\n")

    def test_a_line_is_followed_as_soon_as_it_is_typed(self):
        self.create()
        follower = self.start("millrace", "consume", self.topic, "--follow")
        typist = self.start("millrace", "produce", self.topic)
        for line in (b"one\n", b"two\n"):
            typist.stdin.write(line)
            typist.stdin.flush()
            self.assertEqual(follower.stdout.readline(), line)
        typist.send_signal(signal.SIGINT)
        self.assertEqual(typist.wait(), 130)
        follower.stdout.close()
        self.assertEqual(follower.wait(), 0)


class Embedded(Records):
    def test_files_as_people_save_them(self):
        self.create("-p", "1")
        files = ["a:1\nb:2\n", "a:1\r\nb:2\r\n", "\ufeffa:1\nb:2", "\na: 1 \n \r\nb:+2\n\n"]
        for text in files:
            self.produce(text, "-s", ":", "-V", "int64")
        self.assertIn("UTF-16", self.produce("a:1\n".encode("utf-16"), code=2))
        self.assertIn("CR alone", self.produce("a:1\rb:2\r", code=2))
        self.assertEqual(self.consume("-V", "int64"), "a\t1\nb\t2\n" * len(files))

    def test_escapes_stay_text_on_a_terminal(self):
        nasty = "\x1b]0;x\x07\u009b2J\u202eé"
        self.produce(nasty, "-k", nasty, "-H", f"{nasty}={nasty}")
        shown = r"\x1b]0;x\x07\u009b2J\u202eé"
        self.assertTrue(
            self.on_terminal("consume", self.topic, "--details").endswith(
                f"{shown}={shown}\t{shown}\t{shown}\n"
            )
        )
        self.assertEqual(json.loads(self.on_terminal("consume", self.topic, "--json"))["key"], nasty)
        self.assertIn(shown, self.millrace("consume", nasty, code=2))
        self.assertEqual(self.consume("--no-keys"), nasty + "\n")

    def test_a_record_in_another_format_is_never_skipped_silently(self):
        self.produce("ab\nabc\ncd\n", "-p", "0")
        self.assertIn("partition 0, offset 1", self.consume("-V", "int16", code=1))
        out, error = self.start(
            "millrace", "consume", self.topic, "-V", "int16", "--keep-going"
        ).communicate()
        self.assertEqual(out, b"24930\n25444\n")
        self.assertIn(b"offset 1", error)

    def test_reading_makes_no_log(self):
        self.assertIn("no embedded log", self.millrace("topic", "list", code=2))
        self.assertEqual(list(self.folder.iterdir()), [])


class Kafka(Records):
    on_kafka = True

    def test_a_misspelt_topic_is_not_made(self):
        self.assertIn("no topic", self.produce("a\n", code=2))
