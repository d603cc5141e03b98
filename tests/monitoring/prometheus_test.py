import json
import re
import subprocess
import urllib.parse

from rig import ROOT, Case, eventually, fetch, halted

DEPLOYED = ROOT / "deploy/prometheus"


class Prometheus(Case):
    def promtool(self, *arguments, text=None):
        done = subprocess.run(
            ["promtool", *arguments], input=text, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_the_alerts_fire_when_they_should(self):
        self.promtool("check", "config", DEPLOYED / "prometheus.yml")
        self.promtool("test", "rules", ROOT / "tests/monitoring/alerts.yml")

    def start_prometheus(self, nodes, token):
        job = {
            "job_name": "millrace",
            "authorization": {"credentials": token},
            "static_configs": [{"targets": [node.url.removeprefix("http://") for node in nodes]}],
        }
        often = {"scrape_interval": "2s", "evaluation_interval": "1s"}
        config = self.folder / "prometheus.json"
        rules = [str(DEPLOYED / "alerts.yml")]
        config.write_text(json.dumps({"global": often, "rule_files": rules, "scrape_configs": [job]}))
        log = self.folder / "prometheus.log"
        flags = [
            f"--config.file={config}",
            f"--storage.tsdb.path={self.folder}/tsdb",
            "--web.listen-address=127.0.0.1:0",
        ]
        with log.open("wb") as output:
            server = self.enterContext(subprocess.Popen(["prometheus", *flags], stderr=output))
        self.addCleanup(server.kill)
        return eventually(lambda: re.search(r'"Listening on" address=(\S+)', log.read_text()), "Prometheus")[
            1
        ]

    def test_a_server_scrapes_a_cluster_and_alerts(self):
        token = "a-token-for-this-test"
        nodes = [self.start(name, token=token) for name in "ab"]
        address = self.start_prometheus(nodes, token)

        def expect(query):
            def holds():
                status, body = fetch(
                    f"http://{address}/api/v1/query?{urllib.parse.urlencode({'query': query})}"
                )
                return status == 200 and json.loads(body)["data"]["result"]

            return eventually(holds, query)

        def is_settled(status):
            return all(task["state"] == "running" and not task["moving_to"] for task in status["tasks"])

        nodes[0].status_when(
            lambda now: is_settled(now) and len({task["owner"] for task in now["tasks"]}) == 2, "rest"
        )
        nodes[0].write(f"c{number}:{number}" for number in range(200))
        expect("sum(up) == 2")
        expect('sum(millrace_operator_records_out_total{application="shop",operator="from orders"}) == 200')
        expect('sum(millrace_operator_records_in_total{operator="accounts"}) == 200')
        expect("sum(shop_checked_orders_total) == 200")
        expect('sum(shop_order_euros_bucket{le="100"}) == 101')
        expect("sum(millrace_coordinator) == 1 and sum(millrace_running_tasks) == 12")
        self.assertEqual(expect("shop_open")[0]["metric"]["branch"], '"north"\n\\')

        nodes[0].write(["ann:lots", "ann:1"])
        (task,) = halted(nodes[0].status_when(halted, "the halt"))
        expect(f'ALERTS{{alertname="MillraceTaskHalted",alertstate="firing",task="{task["name"]}"}}')
        expect("sum(millrace_lag) == 2 and sum(millrace_task_failures_total) > 1")

        pages = [node.fetch("/metrics")[1] for node in nodes]
        for page in pages:
            self.promtool("check", "metrics", text=page)
        served = set(re.findall(r"^millrace_\w+", "".join(pages), re.MULTILINE))
        self.assertLessEqual(set(re.findall(r"millrace_\w+", (DEPLOYED / "alerts.yml").read_text())), served)
        manual = (ROOT / "docs/monitoring.md").read_text()
        self.assertEqual(
            [name for name in re.findall(r"# TYPE (millrace_\w+)", pages[0]) if name not in manual], []
        )
