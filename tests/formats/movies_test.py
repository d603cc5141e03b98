"""Runs the movies example from its properties files, against a registry that fails in each way."""

import json
import os
import subprocess
import tempfile
import time
import unittest
import uuid
from pathlib import Path

import registries

PROGRAM = Path(os.environ["MILLRACE_TEST_BUILD"], "bin/movies")
FILES = Path(__file__).parents[2] / "examples/movies"
MOVIES = [
    '294|{"id":294,"title":"Die Hard","release_year":1988,"genre":"action"}',
    '780|{"id":780,"title":"Super Mario Bros.","release_year":1993,"genre":"fantasy"}',
]
FEED = ["--input", f"raw-movies={FILES / 'raw-movies.txt'}", "--output", "movies", "--output", "bad-movies"]
PASSWORD = "s3cret-Pa55"


class Movies(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def run_with(self, config, *flags):
        command = [
            PROGRAM,
            "--config",
            config,
            "--until-idle",
            "--partitions",
            "1",
            "--retry-back-off",
            "1ms",
            *flags,
        ]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, errors="replace", timeout=120, check=False
        )
        self.assertNotIn(PASSWORD, done.stdout + done.stderr)
        return done

    def check_results(self, done):
        self.assertEqual(done.returncode, 0, done.stderr)
        # A dead letter is printed as its original bytes, which may hold line ends.
        lines = done.stdout.split("\n")
        self.assertEqual(sorted(line for line in lines if "release_year" in line), MOVIES)
        counts = [done.stdout.count(title) for title in ("Tree of Life", "Die Hard", "Super Mario")]
        self.assertEqual(counts, [1, 1, 1])

    def config(self, text):
        path = self.folder / "own.properties"
        path.write_bytes(text.encode())
        return path


class Embedded(Movies):
    def run_dev(self, registry, *flags):
        return self.run_with(FILES / "dev.properties", "--schema-registry-url", registry.url, *FEED, *flags)

    def test_dev_needs_no_server(self):
        self.check_results(self.run_with(FILES / "dev.properties", *FEED))

    def test_every_file_is_understood(self):
        for name in ("dev", "test", "prod"):
            self.assertIn("raw-movies", self.run_with(FILES / f"{name}.properties", "--describe").stdout)

    def test_properties_syntax(self):
        text = "\ufeff! one\r\n  # two \\\r\n\r\ndead.letter.topic : bad-\\\r\n    movies \r\n"
        text += "key.separator \\u007c\r\nlog.level=x\r\n"
        self.check_results(self.run_with(self.config(text), "--log-level", "error", *FEED))
        for line, words in (
            ("\nbootstrap.server = x", "own.properties:2: there is no setting 'bootstrap.server'"),
            ("bootstrap.servers =", "is empty"),
            ("threads = many", "own.properties:1: threads"),
            (PASSWORD, "no setting"),
            (f"schema.registry.url = http://me:{PASSWORD}@127.0.0.1", "may not hold a password"),
        ):
            done = self.run_with(self.config(line))
            self.assertEqual(done.returncode, 2)
            self.assertIn(words, done.stderr)

    def test_a_failing_registry_only_delays(self):
        # Each is more often than it takes to halt a task.
        troubles = {
            "/schemas/ids/1": [503, 404, 401, 500, 503, 503, "slow"],
            "/subjects/movies-value/versions": [409] * 6,
        }

        def trouble(path):
            status = troubles[path].pop(0) if troubles.get(path) else None
            return time.sleep(0.6) if status == "slow" else status

        with registries.StandIn() as registry:
            registry.trouble = trouble
            done = self.run_dev(registry)
        self.check_results(done)
        self.assertEqual(list(troubles.values()), [[], []])
        self.assertIn("has not answered yet", done.stderr)
        self.assertEqual(registry.requests.count("/schemas/ids/1"), 7)

    def test_a_lagging_replica_only_delays(self):
        # More misses than it takes to halt a task.
        replies = [(404, {"error_code": 40403})] * 6
        with registries.StandIn() as registry:
            registry.trouble = lambda path: replies.pop() if path == "/schemas/ids/1" and replies else None
            self.check_results(self.run_dev(registry))
        self.assertEqual(replies, [])

    def test_a_schema_id_that_stays_missing_makes_dead_letters(self):
        with registries.StandIn() as registry:
            registry.trouble = lambda path: (404, {"error_code": 40403}) if path == "/schemas/ids/1" else None
            done = self.run_dev(registry, "--missing-schema-grace", "200ms")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("release_year", done.stdout)
        self.assertEqual(done.stdout.count("Die Hard"), 1)

    def test_without_auto_registration(self):
        with registries.StandIn() as registry:
            self.assertIn(
                "auto.register.schemas is false",
                self.run_dev(registry, "--auto-register-schemas", "false").stderr,
            )
            self.assertEqual(registry.schemas, [])
            self.check_results(self.run_dev(registry))
            registry.requests.clear()
            self.check_results(self.run_dev(registry, "--auto-register-schemas", "false"))
            self.assertFalse([path for path in registry.requests if path.endswith("/versions")])

    def test_tls_and_basic_authentication(self):
        pem, key = self.folder / "own.pem", self.folder / "own.key"
        request = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
        request += " -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        subprocess.run(
            ["openssl", *request.split(), "-out", pem, "-keyout", key], check=True, capture_output=True
        )
        own = ["--schema-registry-ssl-certificate-location", pem, "--schema-registry-ssl-key-location", key]
        trust = ["--schema-registry-ssl-ca-location", pem]
        with registries.StandIn(f"me:{PASSWORD}", (pem, key)) as registry:
            user = ["--basic-auth-user-info", f"me:{PASSWORD}"]
            self.assertIn("SSL certificate problem", self.run_dev(registry, *own, *user).stderr)
            wrong = self.run_dev(registry, *own, *trust, "--basic-auth-user-info", f"you:{PASSWORD}")
            self.assertIn("does not accept this user and password", wrong.stderr)
            store = self.folder / "own.p12"
            export = [
                "openssl",
                "pkcs12",
                "-export",
                "-in",
                pem,
                "-inkey",
                key,
                "-passout",
                f"pass:{PASSWORD}",
            ]
            subprocess.run([*export, "-out", store], check=True)
            java = f"schema.registry.ssl.truststore.location={pem}\n"
            java += f"schema.registry.ssl.keystore.location={store}\n"
            java += f"schema.registry.ssl.keystore.password={PASSWORD}\n"
            self.check_results(
                self.run_dev(registry, "--config", self.config(java), "--data-dir", "java", *user)
            )
            self.check_results(self.run_dev(registry, *own, *trust, *user))


class Kafka(Movies):
    def test_the_test_file_runs_on_kafka(self):
        broker = [
            "--bootstrap-servers",
            os.environ["MILLRACE_TEST_BROKER"],
            "--application-id",
            f"movies-{uuid.uuid4()}",
        ]
        with registries.StandIn() as registry:
            flags = [*broker, "--start-from", "latest", "--schema-registry-url", registry.url]
            self.check_results(self.run_with(FILES / "test.properties", *flags, *FEED))
            self.assertEqual(json.loads(registry.subjects["movies-value"][0]["schema"])["name"], "Movie")
