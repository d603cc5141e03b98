"""The sqlite source and sink."""

import json
import signal

from rig import Rig, quoted


def sql_name(name):
    return '"' + name.replace('"', '""') + '"'


class Sqlite(Rig):
    def source(self, column, *options):
        return self.start(
            "sqlite",
            "source",
            "--database=test.db",
            "--table=t",
            f"--column={column}",
            "--poll=5ms",
            "--assume-no-deletes",
            *options,
        )

    def sink(self, *options):
        return self.start("sqlite", "sink", "--database=test.db", "--table=t", "--partitions=1", *options)

    def produce(self, *lines):
        self.millrace("produce", "input", "--key-separator", "=", "--null", "NULL", input="\n".join(lines))

    def sent(self, field):
        return sorted(json.loads(line)[field] for line in self.consume("output"))

    def test_the_source_follows_its_topic_to_more_partitions(self):
        self.sql("CREATE TABLE t (id INTEGER PRIMARY KEY)")
        self.source("id", "--partitions=1", "--pattern-poll=0s")
        self.millrace("topic", "delete", "output")
        self.millrace("topic", "create", "output", "--partitions=2")
        self.sql("INSERT INTO t VALUES (?)", [(number,) for number in range(20)])
        self.eventually(lambda: self.sent("id"), list(range(20)))
        self.assertTrue(self.consume("output", "-p", "1"))

    def test_the_source_refuses_rowids_that_can_be_reused(self):
        for table, (definition, column) in enumerate(
            [
                ("(id INTEGER PRIMARY KEY)", "id"),
                ("(id INTEGER PRIMARY KEY)", "_rowid_"),
                ("(name TEXT PRIMARY KEY)", "rowid"),
                # Here the rowid identifies the rows that share the column's highest value.
                ("(id INTEGER PRIMARY KEY, day)", "day"),
                ("(day)", "day"),
            ]
        ):
            self.sql(f"CREATE TABLE t{table} {definition}")
            options = ["--database=test.db", f"--table=t{table}", f"--column={column}"]
            with self.assertRaisesRegex(AssertionError, "AUTOINCREMENT.*--assume-no-deletes"):
                self.start("sqlite", "source", *options)

    def test_the_source_sends_a_row_that_replaces_the_newest(self):
        self.sql("CREATE TABLE t (id INTEGER PRIMARY KEY AUTOINCREMENT, day, name)")
        self.start("sqlite", "source", "--database=test.db", "--table=t", "--column=day", "--poll=5ms")
        self.sql("INSERT INTO t (day, name) VALUES (1, 'a')")
        self.eventually(lambda: self.sent("name"), ["a"])
        self.sql("DELETE FROM t")
        self.sql("INSERT INTO t (day, name) VALUES (1, 'b')")
        self.eventually(lambda: self.sent("name"), ["a", "b"])

    def test_the_sink_publishes_its_offsets_for_retention(self):
        self.sql("CREATE TABLE t (v)")
        self.sink("--value-column=v", "--value-format=hex")

        def get_offsets():
            rows = self.sql("SELECT offsets FROM consumer_groups", database="millrace-data/log.sqlite")
            return [int.from_bytes(offsets[-8:], "big") for (offsets,) in rows]

        self.assertEqual(get_offsets(), [0])
        self.produce("k=a", "k=b")
        self.eventually(get_offsets, [2])

    def test_odd_names_and_all_types_survive_a_copy(self):
        tables = ['a "b" `c`; DROP TABLE x; --', "$(touch made) 'd' [e]"]
        columns = ["order", "it's a `key`", 'x"); --', "?1 é\n", "{}"]
        declared = ", ".join(map(sql_name, columns))
        file = "file:odd db?mode=memory"
        for table in tables:
            self.sql(
                f"CREATE TABLE {sql_name(table)} ({declared}, UNIQUE ({sql_name(columns[1])}))", database=file
            )
        values = [
            None,
            -(2**63),
            2**63 - 1,
            1.0,
            0.1,
            1e300,
            "",
            "7",
            "a\0'\"\\\n😀",
            '{"base64":"AA=="}',
            b"",
            b"\0\xff",
        ]
        rows = [(n, f"k'{n}", value, None, "x") for n, value in enumerate(values)]
        self.sql(f"INSERT INTO {sql_name(tables[0])} VALUES (?, ?, ?, ?, ?)", rows, file)
        shared = f"sqlite --database={quoted(file)} --key-column={quoted(columns[1])}"
        self.deploy(
            "odd",
            f"a: {shared} --table={quoted(tables[0])} --column=order --assume-no-deletes=true | "
            f"b: {shared} --table={quoted(tables[1])}",
        )
        self.eventually(
            lambda: repr(self.sql(f"SELECT * FROM {sql_name(tables[1])} ORDER BY 1", database=file)),
            repr(rows),
        )
        self.assertFalse((self.folder / "made").exists())

    def test_ties_nulls_and_updates_across_restarts(self):
        self.sql("CREATE TABLE t (name PRIMARY KEY, at COLLATE NOCASE, note) WITHOUT ROWID")
        self.sql("INSERT INTO t VALUES ('m', 'a', 0), ('waits', NULL, 0)")
        expected = ["m"]
        for change, new in [
            ("INSERT INTO t VALUES ('c', 'A', 0), ('x', 'a', 0)", ["c", "x"]),
            ("UPDATE t SET note = 1", []),
            ("INSERT INTO t VALUES ('b', 'a', 0)", ["b"]),
            ("UPDATE t SET at = 'B' WHERE name IN ('waits', 'm')", ["waits", "m"]),
            ("INSERT INTO t VALUES ('a', 'b', 0)", ["a"]),
        ]:
            source = self.source("at")
            self.sql(change)
            expected += new
            self.eventually(lambda: self.sent("name"), sorted(expected))
            source.kill()
        self.assertRegex(
            self.refused("sqlite", "source", "--database=test.db", "--table=t", "--column=note"),
            "following 'at'",
        )

    def test_text_among_numbers_stops_the_source_instead_of_hiding_later_rows(self):
        self.sql("CREATE TABLE t (n INTEGER)")
        self.sql("INSERT INTO t VALUES (1), (1.5), ('')")
        source = self.source("n")
        self.assertEqual(source.wait(60), 1)
        self.assertIn("""the row whose 'n' is "" can't be sent""", source.stderr.read())
        self.sql("UPDATE t SET n = 2 WHERE n = ''")
        self.source("n")
        self.eventually(lambda: self.sent("n"), [1, 1.5, 2])

    def test_a_row_without_a_key_stops_the_source_of_a_compacted_topic(self):
        self.sql("CREATE TABLE t (n INTEGER)")
        self.sql("INSERT INTO t VALUES (1)")
        self.millrace("topic", "create", "output", "--compact")
        source = self.source("n")
        self.assertEqual(source.wait(60), 1)
        self.assertIn("is 1 can't be sent: the topic 'output' is compacted", source.stderr.read())

    def test_more_ties_than_a_batch_holds(self):
        self.sql("CREATE TABLE t (n, day)")
        self.sql("INSERT INTO t VALUES (?, 1.5)", [(n,) for n in range(70000)])
        source = self.source("day")
        self.eventually(lambda: len(self.consume("output")), 70000)
        source.terminate()
        self.assertIn("has no index", source.stderr.read())
        self.sql("INSERT INTO t VALUES (70000, 1.5)")
        self.source("day")
        self.eventually(lambda: self.sent("n") == list(range(70001)))

    def test_a_source_that_was_replaced_cannot_commit(self):
        self.sql("CREATE TABLE t (n INTEGER PRIMARY KEY)")
        old = self.source("n")
        # As on another machine, the new process does not see the old one's lock.
        next(self.folder.rglob("source.lock")).unlink()
        self.source("n")
        self.sql("INSERT INTO t VALUES (1), (2)")
        self.assertEqual(old.wait(60), 1)
        self.assertIn("fenced", old.stderr.read())
        self.eventually(lambda: self.sent("n"), [1, 2])

    def test_the_sink_upserts_deletes_and_stops_at_a_record_that_does_not_fit(self):
        self.sql("CREATE TABLE t (k PRIMARY KEY, a CHECK (a IS NOT 0), b DEFAULT 'none')")
        sink = self.sink("--key-column=k")
        misfits = ['x={"c":1}', "x=[1]", "x={", 'x={"a":0}', 'NULL={"a":1}', 'x={"a":1,"A":2}']
        self.produce('x={"a":1,"B":[1, {}]}', 'y={"a":2}', 'x={"a":true}', "y=NULL", *misfits, 'z={"a":3}')
        self.assertEqual(sink.wait(60), 1)
        self.assertIn(
            "offset 4 of 'input', partition 0, does not fit: the table has no column 'c'", sink.stderr.read()
        )
        self.assertEqual(self.sql("SELECT * FROM t"), [("x", 1, "[1,{}]")])

        sink = self.sink("--key-column=k", "--rejects-table=odd ones")
        self.eventually(lambda: self.sql("SELECT * FROM t"), [("x", 1, "[1,{}]"), ("z", 3, "none")])
        rejects = self.sql("SELECT offset, value FROM `odd ones`")
        self.assertEqual(rejects, [(4 + n, line.split("=")[1].encode()) for n, line in enumerate(misfits)])
        sink.send_signal(signal.SIGTERM)
        self.assertEqual(sink.wait(60), 0)

    def test_the_sink_follows_its_positions_back(self):
        self.sql("CREATE TABLE t (v)")
        self.sink("--value-column=v", "--value-format=hex")
        self.produce("k=a")
        self.eventually(lambda: self.sql("SELECT v FROM t"), [(b"a",)])
        self.sql("DELETE FROM millrace_positions")
        self.produce("k=b")
        self.eventually(lambda: self.sql("SELECT v FROM t"), [(b"a",), (b"a",), (b"b",)])

    def test_newer_positions_are_refused_and_kept(self):
        self.sql("CREATE TABLE t (v)")
        sink = self.sink("--value-column=v", "--value-format=hex")
        self.produce("k=a")
        self.eventually(lambda: self.sql("SELECT v FROM t"), [(b"a",)])
        self.sql("UPDATE millrace_positions SET version = 2")
        before = self.sql("SELECT * FROM millrace_positions")
        self.produce("k=b")
        self.assertEqual(sink.wait(60), 1)
        self.assertIn("format version 2", sink.stderr.read())
        self.assertEqual(self.sql("SELECT * FROM millrace_positions"), before)
        self.assertEqual(self.sql("SELECT v FROM t"), [(b"a",)])

    def test_options_that_do_not_fit_the_database_are_refused(self):
        self.sql("CREATE TABLE t (a, b)")
        self.sql("CREATE VIEW v AS SELECT * FROM t")
        for words, problem in {
            "source --database=other.db --table=t --column=a": "can't open the database",
            "source --database=test.db --table=u --column=a": "no table 'u'",
            "source --database=test.db --table=v --column=a": "only a view",
            "source --database=test.db --table=t --column=c": "no column 'c'; it has 'a', 'b'",
            "sink --database=test.db --table=t --key-column=a": "must be the primary key, or unique",
        }.items():
            self.assertIn(problem, self.refused("sqlite", *words.split()))
        self.assertFalse((self.folder / "other.db").exists())
