"""Runs the millrace command in a folder of its own, and cleans up after it."""

import contextlib
import http.client
import json
import os
import secrets
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

BUILD = Path(os.environ["MILLRACE_TEST_BUILD"]).resolve()


def free_port():
    """Below those that clients get, so that none takes it while its server restarts."""
    while True:
        port = 21000 + secrets.randbelow(7000)
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def post(port, body, path="/", headers=None, method="POST"):
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request(method, path, body, headers or {})
        answer = connection.getresponse()
        return answer.status, answer.read().decode()


def quoted(text):
    return "'" + str(text).replace("'", "''") + "'"


class Rig(unittest.TestCase):
    on_kafka = False

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.suffix = secrets.token_hex(4)
        self.environment = {"PATH": f"{BUILD}/bin:{os.environ['PATH']}", "HOME": str(self.folder)}
        self.environment |= {name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}
        if self.on_kafka:
            self.environment["MILLRACE_BOOTSTRAP_SERVERS"] = os.environ["MILLRACE_TEST_BROKER"]
            self.addCleanup(self.clear_broker)
        self.addCleanup(self.destroy_streams)

    def unique(self, name):
        """Tests share the broker."""
        return f"{name}-{self.suffix}"

    def own(self, kind):
        listing = self.run_command("millrace", kind, "list", "--json").stdout or "[]"
        names = [next(iter(row.values())) for row in json.loads(listing)]
        return [name for name in names if self.suffix in name]

    def destroy_streams(self):
        for name in self.own("stream"):
            self.millrace("stream", "destroy", name)

    def clear_broker(self):
        for name in self.own("app"):
            self.millrace("app", "unregister", name)
        if topics := self.own("topic"):
            self.millrace("topic", "delete", *topics)

    def run_command(self, *words, **more):
        words = list(map(str, words))
        return subprocess.run(
            words,
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
            **more,
        )

    def succeed(self, *words, **more):
        result = self.run_command(*words, **more)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def millrace(self, *words, **more):
        return self.succeed("millrace", *words, **more)

    def refused(self, *words):
        result = self.run_command("millrace", *words)
        self.assertEqual(result.returncode, 2, result.stderr)
        return result.stderr

    def start(self, *words):
        """Runs a built-in application alone, and returns once it is ready."""
        reading, writing = os.pipe()
        process = subprocess.Popen(
            ["millrace", *map(str, words), f"--ready-fd={writing}"],
            cwd=self.folder,
            env=self.environment,
            pass_fds=[writing],
            stderr=subprocess.PIPE,
            text=True,
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        os.close(writing)
        with os.fdopen(reading) as ready:
            if not ready.read(1):
                self.fail(process.stderr.read())
        return process

    def register(self, name, program=None):
        self.millrace("app", "register", self.unique(name), program or BUILD / "bin" / name)
        return self.unique(name)

    def deploy(self, name, definition, *more):
        self.millrace("stream", "create", self.unique(name), definition, "--deploy", *more)
        return self.unique(name)

    def status(self, stream):
        return json.loads(self.run_command("millrace", "stream", "status", stream, "--json").stdout)

    def processes(self, stream, step):
        return [process for process in self.status(stream)["processes"] if process["step"] == step]

    def kill(self, stream, step, instance=0):
        """Kills one of the step's processes, and waits for the next to run."""
        before = self.processes(stream, step)[instance]
        os.kill(before["pid"], signal.SIGKILL)

        def progress():
            now = self.processes(stream, step)[instance]
            return now["state"], now["restarts"] > before["restarts"]

        self.eventually(progress, ("running", True))

    def consume(self, topic, *more):
        return self.millrace("consume", topic, *more).splitlines()

    def sql(self, statement, rows=None, database="test.db"):
        with (
            contextlib.closing(sqlite3.connect(self.folder / database, timeout=60)) as connection,
            connection,
        ):
            return (
                connection.execute(statement) if rows is None else connection.executemany(statement, rows)
            ).fetchall()

    def eventually(self, look, expected=True):
        deadline = time.monotonic() + 90
        while (found := look()) != expected and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertEqual(found, expected)
