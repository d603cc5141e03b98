"""Scales and kills the processes of pipelines that are under load, and checks their output."""

import collections
import contextlib
import http.client
import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor

from rig import Rig, free_port, post


@contextlib.contextmanager
def repeating(action, threads=1):
    """Calls action(0), action(1) and so on in the background."""
    done = threading.Event()
    numbers = itertools.count()

    def loop():
        while not done.wait(0.005):
            action(next(numbers))

    with ThreadPoolExecutor(threads) as pool:
        loops = [pool.submit(loop) for _ in range(threads)]
        try:
            yield
        finally:
            done.set()
        for each in loops:
            each.result()


class Embedded(Rig):
    def await_growth(self, size):
        before = size()
        self.eventually(lambda: size() > before + 10)

    def test_a_halted_task_shows_in_the_status(self):
        orders, letters = self.unique("orders"), self.unique("letters")
        self.millrace("topic", "create", letters)
        stream = self.deploy("halting", f":{orders} > sum: {self.register('order-totals')} | log")
        self.millrace("produce", orders, input="not an order\n")

        def states():
            status = self.status(stream)
            return [status["state"], *(process["state"] for process in status["processes"])]

        self.eventually(states, ["partial", "halted", "running"])
        self.assertIn("not JSON", self.processes(stream, "sum")[0]["last_failure"])
        self.assertEqual(self.run_command("millrace", "stream", "status", stream).returncode, 1)

        application = f"{stream}.sum"
        tasks = json.loads(self.run_command("millrace", "status", application, "--json").stdout)["tasks"]
        halted = next(task["name"] for task in tasks if task["failure"])
        self.millrace("dead-letter", application, halted, "--topic", letters)
        self.eventually(states, ["deployed", "running", "running"])
        self.assertNotIn("last failed", self.millrace("status", application))

    def test_a_step_scales_from_one_process_to_three_and_back(self):
        port, counts = free_port(), self.unique("counts")
        app = self.register("word-count")
        stream = self.deploy(
            "scaled", f"http --port={port} | count: {app} --keep-every-update=true > :{counts}"
        )
        sent = []

        def send(number):
            self.assertEqual(post(port, f"w{number % 20}")[0], 202)
            sent.append(f"w{number % 20}")

        def printed(instance):
            """The example prints each count that it makes."""
            lines = self.millrace("stream", "logs", stream, "count").splitlines()
            return sum(line.startswith(f"count.{instance} | w") for line in lines)

        with repeating(send, threads=3):
            self.await_growth(lambda: len(self.consume(counts)))
            self.millrace("stream", "scale", stream, "count", 3)
            self.assertEqual(
                [process["state"] for process in self.processes(stream, "count")], ["running"] * 3
            )
            self.eventually(lambda: all(printed(instance) > 0 for instance in range(3)))
            self.millrace("stream", "scale", stream, "count", 1)
            self.assertEqual([process["restarts"] for process in self.processes(stream, "count")], [0])
            self.await_growth(lambda: len(self.consume(counts)))

        def updates():
            found = collections.defaultdict(list)
            for word, count in map(str.split, self.consume(counts)):
                found[word].append(int(count))
            return found

        self.eventually(
            updates, {word: list(range(1, n + 1)) for word, n in collections.Counter(sent).items()}
        )

    def test_each_acknowledged_request_is_counted_once_through_kills(self):
        self.sql("PRAGMA journal_mode = WAL")
        self.sql("CREATE TABLE counts (word TEXT PRIMARY KEY, count INTEGER)")
        port = free_port()
        sink = "sqlite --database=test.db --table=counts --key-column=word --value-column=count"
        stream = self.deploy("killed", f"http --port={port} | count: {self.register('word-count')} | {sink}")
        acknowledged = set()

        def send(number):
            with contextlib.suppress(OSError, http.client.HTTPException):
                if post(port, f"all w{number}")[0] == 202:
                    acknowledged.add(f"w{number}")

        def counts():
            return dict(self.sql("SELECT * FROM counts"))

        with repeating(send, threads=4):
            for step in ("http", "count", "sqlite"):
                self.await_growth(lambda: len(counts()))
                self.kill(stream, step)
            self.await_growth(lambda: len(counts()))

        # A request that got no answer may have been committed too.
        self.millrace("stream", "scale", stream, "http", 0)
        committed = [line.split()[1] for line in self.consume(f"{stream}.http")]
        self.assertLessEqual(acknowledged, set(committed))
        self.eventually(counts, {"all": len(committed)} | dict.fromkeys(committed, 1))

    def test_sqlite_neither_loses_nor_repeats_a_row_through_kills(self):
        """The followed column has ties, which later rows join from either side of the primary key's order."""
        self.sql("PRAGMA journal_mode = WAL")
        self.sql("CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, day, customer, amount)")
        self.sql("CREATE INDEX by_day ON orders (day)")
        self.sql("CREATE TABLE copies (id, day, customer, amount)")
        self.sql("CREATE TABLE totals (customer PRIMARY KEY, total)")
        table = "sqlite --database=test.db --table"
        stream = self.deploy(
            "sums",
            f"in: {table}=orders --column=day --poll=5ms | sum: {self.register('order-totals')} | "
            f"out: {table}=totals --key-column=customer --value-column=total --value-format=int64",
            "-p",
            "deployer.in.count=2",
        )
        tap = self.deploy("tap", f":{stream}.in > {table}=copies", "-p", "deployer.sqlite.count=2")

        def insert(batch):
            numbers = range(batch * 5, batch * 5 + 5)
            rows = [(n if n % 2 else -n, n // 170, f"c{n % 13}", n) for n in numbers]
            self.sql("INSERT INTO orders VALUES (?, ?, ?, ?)", rows)

        def total():
            return self.sql("SELECT total(total) FROM totals")[0][0]

        victims = [(stream, "in", 0), (stream, "in", 1), (stream, "sum", 0), (stream, "out", 0)]
        with repeating(insert):
            for victim in [*victims, (tap, "sqlite", 0), (tap, "sqlite", 1)]:
                self.await_growth(total)
                self.kill(*victim)
            self.await_growth(total)

        orders = self.sql("SELECT * FROM orders ORDER BY id")
        self.eventually(lambda: self.sql("SELECT * FROM copies ORDER BY id"), orders)
        self.assertEqual(
            sorted(json.loads(row)["id"] for row in self.consume(f"{stream}.in")), [row[0] for row in orders]
        )
        grouped = self.sql("SELECT customer, sum(amount) FROM orders GROUP BY 1 ORDER BY 1")
        self.eventually(lambda: self.sql("SELECT * FROM totals ORDER BY 1"), grouped)


class Kafka(Embedded):
    on_kafka = True
