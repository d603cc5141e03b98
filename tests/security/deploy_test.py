"""Runs a node with the environment that the files in deploy/ give it, without a container runtime.

The node uses the embedded log, and its absolute paths are moved into a temporary directory.
"""

import json
import os
import re
import socket
import stat
from pathlib import Path

import yaml
from node_fixture import MILLRACE, SHOP, run_curl, run_program
from rig import ROOT, Case, Node
from rig import eventually as wait_until

APPLICATION = "word-count"
API_TOKEN, METRICS_TOKEN = "api-token", "metrics-token"
# The last stage, with continuation lines joined.
IMAGE = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", " ").rpartition("\nFROM ")[2]
IMAGE_ENVIRONMENT = dict(
    pair.split("=", 1) for pair in re.search(r"^ENV (.*)", IMAGE, re.MULTILINE)[1].split()
)
COMPOSE = yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())


def load_manifests():
    """Returns the resources of the kustomization by kind."""
    directory = ROOT / "deploy/kubernetes"
    files = yaml.safe_load((directory / "kustomization.yaml").read_text())["resources"]
    return {
        each["kind"]: each for name in files for each in yaml.safe_load_all((directory / name).read_text())
    }


MANIFESTS = load_manifests()
POD = MANIFESTS["StatefulSet"]["spec"]["template"]["spec"]
(CONTAINER,) = POD["containers"]
PORTS = {port["name"]: port["containerPort"] for port in CONTAINER["ports"]}


class Deployment(Case):
    def map_path(self, value):
        return re.sub(r"^/(?=etc/|var/)", f"{self.folder}/", value)

    def start_container(self, environment):
        environment = IMAGE_ENVIRONMENT | environment | {"MILLRACE_APPLICATION_ID": APPLICATION}
        self.environment = {name: self.map_path(value) for name, value in environment.items()}
        del self.environment["MILLRACE_REQUIRE_BROKER"]
        tls_directory = self.environment["MILLRACE_TLS_DIR"]
        run_program(SHOP, "--application-id", APPLICATION, "--make-certificates", tls_directory)
        self.trust_flags = ["--cacert", f"{tls_directory}/ca.pem"]
        node = Node(self.folder, "a", [], self.environment)
        self.addCleanup(node.stop)

        def is_listening():
            self.assertIsNone(node.process.poll(), node.log.read_text())
            return "the dashboard is at" in node.log.read_text()

        wait_until(is_listening, "the node's start")
        return node

    def get_secret_path(self, reference):
        """Returns the file under which the pod mounts the key of a secret."""
        (volume,) = (
            each for each in POD["volumes"] if each.get("secret", {}).get("secretName") == reference["name"]
        )
        (mount,) = (each for each in CONTAINER["volumeMounts"] if each["name"] == volume["name"])
        return self.folder / mount["mountPath"].lstrip("/") / reference["key"]

    def write_secret(self, reference, text):
        path = self.get_secret_path(reference)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def test_the_image_serves_https_and_passes_its_health_check(self):
        node = self.start_container({"MILLRACE_ADVERTISE": "127.0.0.1", "MILLRACE_HTTP_TOKEN": API_TOKEN})
        health_check = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", IMAGE, re.MULTILINE)[1])
        wait_until(lambda: run_curl(health_check[-1])[0] == 200, "readiness")
        run_program(*health_check, env={"PATH": os.environ["PATH"]})
        for port in PORTS.values():
            self.assertIn(
                run_curl(f"http://127.0.0.1:{port}/api/v1/stores", token=API_TOKEN)[0], (0, 404), port
            )
        for host in "localhost", "127.0.0.1", "[::1]":
            url = f"https://{host}:{PORTS['http']}/api/v1/stores"
            self.assertEqual(run_curl(url, *self.trust_flags, token=API_TOKEN)[0], 200, host)
            self.assertEqual(run_curl(url, *self.trust_flags)[0], 401, host)

        # The certificate has no name for 127.0.0.2, as it has none for a pod's address.
        node.write(["ann:1"])
        query = [MILLRACE, "query", APPLICATION, "accounts", "--data-dir", self.folder]
        query += ["--url", f"https://127.0.0.2:{PORTS['http']}"]
        wait_until(lambda: "ann" in run_program(*query, env=self.environment), "the row")
        run_program(SHOP, "--application-id", APPLICATION, "--make-certificates", self.folder / "other")
        with self.assertRaisesRegex(AssertionError, "certificate"):
            run_program(*query, "--tls-dir", self.folder / "other", env=self.environment)

    def test_a_pod_with_an_ipv6_address_passes_its_probes_and_is_scraped(self):
        (endpoint,) = MANIFESTS["PodMonitor"]["spec"]["podMetricsEndpoints"]
        self.write_secret({"name": "word-count-settings", "key": "application.properties"}, "")
        self.write_secret({"name": "word-count-settings", "key": "token"}, API_TOKEN)
        self.write_secret(endpoint["authorization"]["credentials"], METRICS_TOKEN)
        fields = {"metadata.name": "word-count-0", "status.podIP": "::1", "spec.nodeName": "host"}
        self.start_container(
            {
                each["name"]: each.get("value") or fields[each["valueFrom"]["fieldRef"]["fieldPath"]]
                for each in CONTAINER["env"]
            }
        )
        for name in "startupProbe", "livenessProbe", "readinessProbe":
            probe = CONTAINER[name]["httpGet"]
            for host in "[::1]", "127.0.0.1":
                url = f"{probe.get('scheme', 'http')}://{host}:{PORTS[probe['port']]}{probe['path']}"
                wait_until(lambda url=url: run_curl(url)[0] == 200, url)
        for host in "::1", "127.0.0.1":
            socket.create_connection((host, PORTS["cluster"])).close()

        tls = endpoint["tlsConfig"]
        flags = ["--cacert", self.get_secret_path(tls["ca"]["secret"]), "--connect-to", "::[::1]:"]
        origin = f"{endpoint['scheme']}://{tls['serverName']}:{PORTS[endpoint['port']]}"
        status, body = run_curl(f"{origin}/metrics", *flags, token=METRICS_TOKEN)
        self.assertEqual(status, 200)
        self.assertIn("millrace_running_tasks", body)
        self.assertEqual(run_curl(f"{origin}/metrics", *flags)[0], 401)
        for path in "status", "stores/accounts":
            self.assertEqual(run_curl(f"{origin}/api/v1/{path}", *flags, token=METRICS_TOKEN)[0], 401)
        cluster = json.loads(run_curl(f"{origin}/api/v1/status", *flags, token=API_TOKEN)[1])
        self.assertEqual(cluster["nodes"][0]["address"], f"[::1]:{PORTS['cluster']}")

    def test_tls_can_be_left_to_a_proxy(self):
        self.start_container(
            {
                "MILLRACE_ADVERTISE": "127.0.0.1",
                "MILLRACE_HTTP_TOKEN": API_TOKEN,
                "MILLRACE_HTTP_PLAINTEXT": "true",
            }
        )
        url = f"http://127.0.0.1:{PORTS['http']}/api/v1/stores"
        wait_until(lambda: run_curl(url, token=API_TOKEN)[0] == 200, url)

    def test_the_network_policy_admits_only_nodes_to_the_cluster_port(self):
        policy = MANIFESTS["NetworkPolicy"]["spec"]
        nodes = MANIFESTS["StatefulSet"]["spec"]["selector"]
        self.assertEqual((policy["podSelector"], policy["policyTypes"]), (nodes, ["Ingress"]))
        sources = {name: [] for name in PORTS}
        for rule in policy["ingress"]:
            self.assertTrue(rule["from"] and rule["ports"], "an empty list matches everything")
            for port in rule["ports"]:
                sources[port["port"]] += rule["from"]
        self.assertEqual(sources["cluster"], [{"podSelector": nodes}])
        self.assertTrue(all(source["podSelector"] for source in sources["http"]))

    def test_the_images_directories_and_the_secrets_are_private(self):
        (command,) = re.findall(r"install -d [^&\n]*", IMAGE)
        arguments = [self.map_path(word) for word in command.replace("-o millrace", "").split()]
        run_program(*arguments)
        for name in "MILLRACE_STATE_DIR", "MILLRACE_TLS_DIR":
            self.assertEqual(stat.S_IMODE(Path(self.map_path(IMAGE_ENVIRONMENT[name])).stat().st_mode), 0o700)
        modes = {each["secret"].get("defaultMode") for each in POD["volumes"] if "secret" in each}
        self.assertEqual(modes, {0o440})

    def test_the_image_has_kerberos_and_a_writable_ticket_cache(self):
        self.assertLessEqual({"krb5-user", "libsasl2-modules-gssapi-mit"}, set(IMAGE.split()))
        cache_directory = str(Path(IMAGE_ENVIRONMENT["KRB5CCNAME"].removeprefix("FILE:")).parent)
        writable = [each["mountPath"] for each in CONTAINER["volumeMounts"] if not each.get("readOnly")]
        self.assertIn(cache_directory, writable)

    def test_composes_broker_requires_mutual_tls_beyond_its_loopback(self):
        broker = COMPOSE["services"]["kafka"]["environment"]
        protocols = dict(
            pair.split(":") for pair in broker["KAFKA_LISTENER_SECURITY_PROTOCOL_MAP"].split(",")
        )
        exposed = [each for each in broker["KAFKA_LISTENERS"].split(",") if "://localhost:" not in each]
        self.assertEqual([protocols[each.split(":")[0]] for each in exposed], ["SSL"])
        self.assertEqual(broker["KAFKA_SSL_CLIENT_AUTH"], "required")
        self.assertEqual(COMPOSE["x-node"]["environment"]["MILLRACE_SECURITY_PROTOCOL"], "SSL")
