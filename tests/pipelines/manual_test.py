"""Runs the commands of the three examples in docs/pipelines.md, with free ports and unique names."""

import json
import re
from datetime import datetime, timedelta
from pathlib import Path

from rig import BUILD, Rig, free_port

MANUAL = (Path(__file__).parents[2] / "docs/pipelines.md").read_text()
NAMES = (
    "words regions clicks report sales word-count clicks-per-region order-totals "
    "userRegions userClicks regionClicks"
)


class Embedded(Rig):
    def blocks(self, heading):
        """The section's three blocks, as functions: to set up, to look, and to clear away."""
        (self.folder / "build").symlink_to(BUILD)
        section = MANUAL.split(f"\n## {heading}\n")[1].split("\n## ")[0]
        section = re.sub(
            rf"(?<![\w/-])({NAMES.replace(' ', '|')})(?![\w-])", lambda name: self.unique(name[0]), section
        )
        ports = {port: str(free_port()) for port in ("9100", "9101", "9102")}
        section = re.sub(r"\b910[012]\b", lambda port: ports[port[0]], section)
        scripts = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
        return [lambda script=script: self.succeed("bash", "-e", "-c", script) for script in scripts]

    def assert_cleared(self, *named_topics):
        self.assertEqual(self.own("stream"), [])
        self.assertCountEqual(self.own("topic"), map(self.unique, named_topics))
        self.assertEqual(list(self.folder.glob("millrace-data/*/*")), [])

    def test_words_over_http(self):
        set_up, look, clear = self.blocks("Words over HTTP")
        self.assertEqual(set_up(), '202 {"records":1}\n')
        self.eventually(lambda: len(look().splitlines()), 3)
        results = {
            key: json.loads(value) for key, value in (line.split(" : ") for line in look().splitlines())
        }
        self.assertEqual(
            {key: result["count"] for key, result in results.items()}, {"baby": 1, "shark": 1, "doo": 6}
        )
        for key, result in results.items():
            self.assertEqual(result["word"], key)
            length = datetime.fromisoformat(result["end"]) - datetime.fromisoformat(result["start"])
            self.assertEqual(length, timedelta(seconds=30))
        clear()
        self.assert_cleared()

    def test_clicks_over_http(self):
        set_up, look, clear = self.blocks("Clicks over HTTP")
        set_up()
        totals = {"americas": "84", "europe": "53", "asia": "10"}
        self.eventually(lambda: dict(line.split(" : ") for line in look().splitlines()), totals)
        clear()
        self.assert_cleared("userRegions", "userClicks", "regionClicks")

    def test_a_table_in_a_table_out(self):
        set_up, look, clear = self.blocks("A table in, a table out")
        set_up()
        self.eventually(look, "ann|42\nbob|5\n")
        orders = [(f"c{number % 37}", number) for number in range(5000)]
        self.sql("INSERT INTO orders (customer, amount) VALUES (?, ?)", orders, "shop.db")
        grouped = self.sql(
            "SELECT customer, sum(amount) FROM orders GROUP BY 1 ORDER BY 1", database="shop.db"
        )
        self.eventually(lambda: self.sql("SELECT * FROM totals ORDER BY 1", database="shop.db"), grouped)
        clear()
        self.assert_cleared()


class Kafka(Embedded):
    on_kafka = True
