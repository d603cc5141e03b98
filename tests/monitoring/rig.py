"""Runs nodes of shop/shop.cpp on an embedded log, and asks them over HTTP."""

import json
import os
import re
import subprocess
import tempfile
import time
import unittest
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
MARKUP = "<img src=x onerror=alert(1)></td><script>alert(2)</script>\x1b[31m\"'&amp;"


def eventually(probe, what, seconds=120):
    """Returns the first true value of probe(). A server that is not there yet is asked again."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if value := probe():
                return value
        except urllib.error.URLError:
            pass
        time.sleep(0.1)
    raise AssertionError(f"gave up waiting for {what}")


def fetch(url, headers=(), method="GET", tls=None):
    opener = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=tls)
    )
    try:
        response = opener.open(urllib.request.Request(url, headers=dict(headers), method=method), timeout=90)
    except urllib.error.HTTPError as error:
        response = error
    with response:
        return response.status, response.read().decode()


class Node:
    def __init__(self, folder, name, flags, environment, token=None, tls=None):
        self.log = folder / f"{name}.log"
        self.tls = tls
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}
        command = [
            os.environ["MILLRACE_TEST_SHOP"],
            "--data-dir",
            folder,
            "--node-name",
            name,
            "--key-separator",
            ":",
        ]
        environment = os.environ | environment | ({"MILLRACE_HTTP_TOKEN": token} if token else {})
        with self.log.open("wb") as log:
            self.process = subprocess.Popen(
                [*command, *flags, "--input", "orders=-"], stdin=subprocess.PIPE, stderr=log, env=environment
            )

    def wait_until_ready(self):
        def address():
            assert self.process.poll() is None, self.log.read_text()
            return re.search(r"the dashboard is at (\S+)\n", self.log.read_text())

        self.url = eventually(address, "the dashboard's address")[1]
        eventually(lambda: self.fetch("/health/ready")[0] == 200, "readiness")

    def stop(self):
        self.process.kill()
        self.process.communicate()

    def write(self, lines):
        self.process.stdin.write("".join(f"{line}\n" for line in lines).encode(errors="surrogateescape"))
        self.process.stdin.flush()

    def fetch(self, path, **options):
        return fetch(self.url + path, **{"headers": self.headers, "tls": self.tls} | options)

    def api(self, path, expect=200, **parameters):
        status, body = self.fetch(f"/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
        assert status == expect, (path, parameters, status, body)
        return json.loads(body)

    def status_when(self, condition, what):
        return eventually(lambda: condition(status := self.api("status")) and status, what)


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="millrace-monitoring-")))

    def start(self, name="a", flags=(), environment=(), **options):
        node = Node(self.folder, name, flags, dict(environment), **options)
        self.addCleanup(node.stop)
        node.wait_until_ready()
        return node

    def input_file(self, topic, lines):
        path = self.folder / f"{topic}.txt"
        path.write_text("".join(f"{line}\n" for line in lines))
        return ["--input", f"{topic}={path}"]


def halted(status):
    return [task for task in status["tasks"] if task["state"] == "halted"]


def certificate_flags(folder):
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=node -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    return ["--http-certificate", certificate, "--http-key", key]
