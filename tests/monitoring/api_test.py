import json
import os
import signal
import ssl
import subprocess
from pathlib import Path

from rig import MARKUP, Case, certificate_flags, eventually, halted


def all_pages(node, store, **parameters):
    rows, after = [], ""
    while after is not None:
        page = node.api(f"stores/{store}", after=after, **parameters)
        rows += page["rows"]
        after = page["next"]
    return rows


def fields(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


class Stores(Case):
    def test_every_kind_pages_in_both_directions_from_any_node(self):
        customers = [f"c{number:02}" for number in range(12)]
        seconds = [0, 1, 2, 10, 11, 20, 30, 40]
        flags = self.input_file("prices", ["tea:1@1000", "tea:2@2000", "tea:3@3000", "jam:7@2500"])
        first = self.start("a", flags + self.input_file("regions", ["north:cold", "south:warm"]))
        first.write(f"{customer}:5@{second * 1000}" for second in seconds for customer in customers)
        node = self.start("b")
        eventually(lambda: len(all_pages(node, "per-second")) == 96, "all orders")

        kinds = dict(fields(node.api("stores")["stores"], "name", "kind"))
        expected = {
            "accounts": "key_value",
            "per-second": "window",
            "visits": "session",
            "regions": "key_value",
        }
        self.assertEqual(kinds, expected | {"price-history": "versioned"})

        accounts = all_pages(node, "accounts", limit=5)
        self.assertEqual([row["key"] for row in accounts], customers)
        self.assertEqual(json.loads(accounts[0]["value"]), {"orders": 8, "spent": 40})
        self.assertEqual(all_pages(node, "accounts", limit=5, reverse="true"), accounts[::-1])
        self.assertEqual(all_pages(node, "accounts", limit=1, prefix="c1"), accounts[10:])
        self.assertEqual(all_pages(node, "accounts", limit=2, to="c05", **{"from": "c03"}), accounts[3:6])
        self.assertEqual(all_pages(node, "accounts", key="c07"), accounts[7:8])
        parts = [row for partition in range(4) for row in all_pages(node, "accounts", partition=partition)]
        self.assertCountEqual(parts, accounts)
        eventually(lambda: node.api("stores/accounts", standby="true")["rows"] == accounts, "the standbys")

        windows = [
            (name, second * 1000, second * 1000 + 1000, "1") for name in customers for second in seconds
        ]
        for parameters, wanted in [
            ({"limit": 7}, windows),
            ({"limit": 7, "reverse": "true"}, windows[::-1]),
            ({"limit": 1, "to": "c00"}, windows[:8]),
            ({"limit": 2, "key": "c01", "time_from": 1000, "time_to": 11000}, windows[9:13]),
            ({"limit": 3, "key": "c01", "reverse": "true"}, windows[15:7:-1]),
        ]:
            rows = all_pages(node, "per-second", **parameters)
            self.assertEqual(fields(rows, "key", "start", "end", "value"), wanted, parameters)

        visits = all_pages(node, "visits", limit=3, time_from=2000, time_to=10000)
        wanted = [(name, *visit) for name in customers for visit in [(0, 2000, "3"), (10000, 11000, "2")]]
        self.assertEqual(fields(visits, "key", "start", "end", "value"), wanted)

        def prices(**parameters):
            return fields(
                all_pages(node, "price-history", limit=1, **parameters), "key", "value", "timestamp"
            )

        self.assertEqual(prices(), [("jam", "7@2500", 2500), ("tea", "3@3000", 3000)])
        self.assertEqual(prices(as_of=2200), [("tea", "2@2000", 2000)])
        self.assertEqual(prices(key="tea", time_to=2000), [("tea", "1@1000", 1000), ("tea", "2@2000", 2000)])
        regions = all_pages(node, "regions", limit=1)
        self.assertEqual(fields(regions, "key", "value"), [("north", "cold"), ("south", "warm")])

    def test_mistakes_are_named(self):
        node = self.start()
        self.assertIn("accounts", node.api("stores/acounts", expect=404)["error"])
        bad = {"limit": 10001, "reverse": "yes", "after": "!", "kee": "a", "as_of": 1, "partition": 4}
        for name, value in bad.items():
            self.assertIn(f"'{name}'", node.api("stores/accounts", expect=400, **{name: value})["error"])
        self.assertEqual(node.fetch("/api/v1/status", method="POST")[0], 405)
        self.assertEqual(node.fetch("/../settings")[0], 404)


class Status(Case):
    def test_a_halted_task_has_its_cause_offset_and_lag_on_every_node(self):
        first, second = self.start("a"), self.start("b")
        first.write(["ann:1", "ann:2", f"ann:{MARKUP}", "ann:3"])
        for node in first, second:
            status = node.status_when(
                lambda now: halted(now) and now["lag"] == 2 and now["errors"], "the halt"
            )
            (task,) = halted(status)
            self.assertIn(MARKUP, task["failure"])
            self.assertEqual(task["lag"], 2)
            newest = fields(status["errors"], "task", "operator", "topic", "offset", "what", "dead_letter")[0]
            self.assertEqual(
                newest, (task["name"], "fraud-check", "orders", 2, f"not an amount: {MARKUP}", False)
            )
            self.assertCountEqual(
                fields(status["nodes"], "name", "http"), [("a", first.url), ("b", second.url)]
            )
        self.assertNotIn("\x1b", first.fetch("/api/v1/status")[1])

    def test_dead_letters_and_bytes_that_are_not_text(self):
        node = self.start(flags=["--dead-letter-topic", "bad"])
        node.write(["k\udcff:1", "k\udcff:\udcfe"])
        status = node.status_when(lambda now: now["errors"], "the dead letter")
        self.assertEqual(fields(status["errors"], "offset", "dead_letter"), [(1, True)])
        self.assertEqual(
            status["dropped"], [{"operator": "fraud-check", "reason": "dead letter", "count": 1}]
        )
        self.assertEqual(
            eventually(lambda: node.api("stores/accounts")["rows"], "the row")[0]["key"], "k\\xff"
        )

    def test_a_slow_operator_is_the_bottleneck(self):
        node = self.start(flags=["--partitions", "1"], environment={"SHOP_CHECK_MICROS": "500"})
        node.write(f"c{number % 50}:1" for number in range(100_000))

        def shows_it(status):
            figures = {each["name"]: each for each in status["operators"]}
            slow, source, sink = figures["fraud-check"], figures["from orders"], figures["to#1"]
            return (
                slow["busy"] > 0.8 and source["blocked"] > 0.5 and sink["idle"] > 0.5 and slow["rate_in"] > 0
            )

        status = node.status_when(shows_it, "the shares")
        self.assertEqual(status["bottleneck"], "fraud-check")
        self.assertGreater(status["lag"], 0)
        point = eventually(
            lambda: [each for each in node.api("history")["points"] if each["latency_ms"]], "latency"
        )[0]
        self.assertLessEqual(point["latency_ms"], point["worst_latency_ms"])
        self.assertGreater(point["lag"], 0)

        # It has ticks to finish, so it leaves slowly.
        node.process.send_signal(signal.SIGTERM)
        eventually(lambda: "leaving" in node.fetch("/health/ready")[1], "the end of readiness")
        self.assertEqual(node.fetch("/health/live")[0], 200)

    def test_a_pause_shows_with_the_lag_that_it_leaves(self):
        node = self.start()
        millrace = Path(os.environ["MILLRACE_TEST_SHOP"]).with_name("millrace")
        subprocess.run(
            [millrace, "pause", "shop", "--data-dir", self.folder], check=True, capture_output=True
        )
        node.status_when(lambda now: {task["state"] for task in now["tasks"]} == {"paused"}, "the pause")
        node.write(["ann:1", "bob:2", "cat:3"])

        def has_lag(status):
            return (
                sum(task["lag"] or 0 for task in status["tasks"] if task["name"].startswith("orders/")) == 3
            )

        self.assertTrue(node.status_when(has_lag, "the lag")["paused"])
        self.assertIn('millrace_cluster_paused{application="shop"} 1', node.fetch("/metrics")[1])

    def test_the_topology_is_a_graph(self):
        topology = self.start().api("topology")
        edges = fields(topology["edges"], "from", "to", "repartition")
        self.assertIn(("drop-empty", "fraud-check", None), edges)
        self.assertEqual([edge[2] for edge in edges if edge[2]], ["by-customer"])
        self.assertEqual(
            {name for edge in edges for name in edge[:2]}, {each["name"] for each in topology["operators"]}
        )
        self.assertIn("fraud-check: filter", topology["text"])


class Access(Case):
    def test_a_token_guards_all_that_tells_anything_over_tls(self):
        flags = certificate_flags(self.folder)
        token = "a-token-for-this-test"
        node = self.start(flags=flags, token=token, tls=ssl.create_default_context(cafile=flags[1]))
        self.assertTrue(node.url.startswith("https://"))
        for path in "/", "/main.js", "/health/live":
            self.assertEqual(node.fetch(path, headers={})[0], 200, path)
        for path in (
            "/metrics",
            "/api/v1/status",
            "/api/v1/history",
            "/api/v1/topology",
            "/api/v1/stores/accounts",
        ):
            self.assertEqual(node.fetch(path, headers={})[0], 401, path)
            status, body = node.fetch(path)
            self.assertEqual(status, 200, path)
            self.assertNotIn(token, body)
        self.assertNotIn(token, node.log.read_text())
