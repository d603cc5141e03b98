"""Runs the millrace command in a folder of its own."""

import contextlib
import json
import os
import pty
import subprocess
import tempfile
import unittest
import uuid
from pathlib import Path

BIN = Path(os.environ["MILLRACE_TEST_BUILD"], "bin")
ROOT = Path(__file__).parents[2]


class CommandTest(unittest.TestCase):
    on_kafka = False

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.topic = f"command-{uuid.uuid4().hex}"
        self.environment = {"PATH": f"{BIN}:{os.environ['PATH']}", "HOME": str(self.folder)}
        self.environment |= {name: value for name, value in os.environ.items() if "SAN_OPTIONS" in name}
        if self.on_kafka:
            self.broker = os.environ["MILLRACE_TEST_BROKER"]
            self.environment["MILLRACE_BOOTSTRAP_SERVERS"] = self.broker

    def start(self, *line, **streams):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        process = self.enterContext(subprocess.Popen(line, cwd=self.folder, env=self.environment, **streams))
        self.addCleanup(process.kill)
        return process

    def call(self, *line, given=b"", code=0):
        """The output or, where a failure is expected, the error."""
        process = self.start(*line)
        out, error = process.communicate(given if isinstance(given, bytes) else given.encode(), timeout=120)
        self.assertEqual(process.returncode, code, error)
        return (error if code else out).decode()

    def millrace(self, *words, **how):
        return self.call("millrace", *words, **how)

    def produce(self, given, *words, code=0):
        return self.millrace("produce", self.topic, *words, given=given, code=code)

    def consume(self, *words, code=0):
        return self.millrace("consume", self.topic, *words, code=code)

    def records(self, *words):
        return [json.loads(line) for line in self.consume("--json", *words).splitlines()]

    def on_terminal(self, *words):
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.start("millrace", *words, stdout=terminal, stderr=terminal)
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):
            while more := os.read(screen, 4096):
                shown += more
        return shown.decode().replace("\r\n", "\n")
