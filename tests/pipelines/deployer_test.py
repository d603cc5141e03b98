"""The life of streams and their processes."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from rig import BUILD, Rig, free_port, post, quoted

# A program with options of its own, and a child that it does not look after.
WRAPPER = f"""#!{sys.executable}
import json, os, subprocess, sys
own = [word for word in sys.argv[1:] if word.startswith("--own")]
if os.path.exists("broken"):
    sys.exit("it is broken")
if "--list-bindings" not in sys.argv:
    helper = subprocess.Popen(["sleep", "300"])
    json.dump({{"own": own, "helper": helper.pid}}, open("seen.json", "w"))
os.execv({str(BUILD / "bin/word-count")!r}, [word for word in sys.argv if word not in own])
"""


def has_ended(state):
    """The open file stays with its process, even if another gets the same id."""
    try:
        return b") Z " in os.pread(state.fileno(), 4096, 0)
    except ProcessLookupError:
        return True


class Streams(Rig):
    def wrapper(self):
        program = self.folder / "a $(wrapper) 'program'"
        program.write_text(WRAPPER)
        program.chmod(0o755)
        return self.register("wrapper", program)

    def seen(self):
        return json.loads((self.folder / "seen.json").read_text())

    def pids(self, stream):
        status = self.status(stream)
        return [status["deployer_pid"], *(process["pid"] for process in status["processes"])]

    def watch(self, pids):
        """Returns a function that tells whether all have ended."""
        states = [self.enterContext(Path(f"/proc/{pid}/stat").open("rb", buffering=0)) for pid in pids]
        return lambda: all(map(has_ended, states))


class Embedded(Streams):
    def test_a_destroyed_streams_name_can_be_used_again(self):
        self.millrace("produce", "named", input="a line\n")
        for _ in range(2):
            stream = self.deploy("again", ":named > log")
            self.eventually(lambda stream=stream: "a line" in self.millrace("stream", "logs", stream))
            self.millrace("stream", "destroy", stream)

    def test_option_values_stay_text(self):
        values = [
            "two  words",
            "it's",
            'a "b"',
            "$(touch made) `touch made`; touch made",
            "a | b > :c",
            "*",
            "",
            "1\n2",
        ]
        options = " ".join(f"--own={quoted(value)}" for value in values)
        self.deploy(
            "odd", f"w: {self.wrapper()} {options} --own=$(id)", "-p", "app.w.own2=$(touch made), 'x'"
        )
        expected = [f"--own={value}" for value in [*values, "$(id)"]]
        self.assertEqual(self.seen()["own"], [*expected, "--own2=$(touch made), 'x'"])
        self.assertFalse((self.folder / "made").exists())

    def test_nothing_is_left_behind(self):
        stream = self.deploy("tidy", f"http --port={free_port()} | {self.wrapper()} | log")
        endings = [
            lambda: os.kill(self.pids(stream)[0], signal.SIGKILL),
            lambda: os.kill(self.pids(stream)[0], signal.SIGTERM),
            lambda: self.millrace("stream", "undeploy", stream),
        ]
        for end, state in zip(endings, ["stopped", "stopped", "undeployed"], strict=True):
            all_ended = self.watch([*self.pids(stream), self.seen()["helper"]])
            self.assertFalse(all_ended())
            end()
            self.eventually(all_ended)
            self.assertEqual(self.status(stream)["state"], state)
            self.millrace("stream", "deploy", stream)
        all_ended = self.watch(self.pids(stream))
        shutil.rmtree(self.folder / "millrace-data/pipelines", ignore_errors=True)
        self.eventually(all_ended)

    def test_a_failing_process_is_restarted_ever_more_slowly(self):
        stream = self.deploy("failing", f"w: {self.wrapper()}")
        helper_ended = self.watch([self.seen()["helper"]])
        (self.folder / "broken").touch()
        os.kill(self.pids(stream)[1], signal.SIGKILL)
        self.eventually(lambda: self.processes(stream, "w")[0]["restarts"] >= 3)
        self.assertTrue(helper_ended())
        self.assertEqual(self.status(stream)["state"], "partial")
        (self.folder / "broken").unlink()
        self.eventually(lambda: self.status(stream)["state"], "deployed")
        self.assertRegex(
            self.millrace("stream", "logs", stream),
            "killed by signal 9; .* 100 ms\nit is broken\n"
            ".*exited with 1; .* 200 ms\nit is broken\n.* 400 ms\n",
        )

    def test_a_process_that_cannot_start_fails_the_command(self):
        port, stream = free_port(), self.unique("busy")
        with socket.create_server(("127.0.0.1", port)):
            error = self.refused("stream", "create", stream, f"http --port={port} | log", "--deploy")
            self.assertRegex(error, f"the step 'http' exited with 2 as it started:\n.*{port}")
            self.assertEqual(self.status(stream)["state"], "undeployed")
        self.millrace("stream", "deploy", stream)
        self.assertIn("deployed already", self.refused("stream", "deploy", stream))

    def test_redeploying_keeps_properties_counts_and_positions(self):
        port = free_port()
        stream = self.deploy("kept", "http | log", "-p", f"app.http.port={port}")
        post(port, "first\x1b[2J\nline")
        self.eventually(lambda: self.millrace("stream", "logs", stream, "log"), "first\\x1b[2J\\nline\n")
        self.millrace("stream", "scale", stream, "log", 0)
        self.millrace("stream", "undeploy", stream)
        self.millrace("stream", "deploy", stream)
        self.assertEqual(self.processes(stream, "log"), [])
        post(port, "second")
        self.millrace("stream", "scale", stream, "log", 1)
        self.eventually(
            lambda: self.millrace("stream", "logs", stream, "log"), "first\\x1b[2J\\nline\nsecond\n"
        )

    def test_a_tapped_pipe_outlives_its_stream(self):
        port = free_port()
        stream = self.deploy("main", f"http --port={port} | log")
        self.deploy("copy", f":{stream}.http > :copies")
        post(port, "hello")
        self.millrace("stream", "destroy", stream)
        self.eventually(lambda: self.consume("copies"), ["hello"])
        self.assertEqual(self.consume(f"{stream}.http"), ["hello"])

    def test_a_join_gets_inputs_with_equal_partition_counts(self):
        self.millrace("topic", "create", "regions", "--partitions", 3)
        app = self.register("clicks-per-region")
        self.deploy(
            "join", f"http --port={free_port()} | j: {app} | log", "-p", "app.j.bind.user-regions=regions"
        )
        counts = {
            row["name"]: row["partitions"] for row in json.loads(self.millrace("topic", "list", "--json"))
        }
        self.assertEqual([counts[self.unique("join") + step] for step in (".http", ".j")], [3, 4])

    def test_mistakes_are_named_and_store_nothing(self):
        app = self.register("clicks-per-region")
        self.millrace("stream", "create", "main", "http > :out")
        for definition, problem in {
            "http | nothing": "no application 'nothing' is registered.*\n  http \\| nothing\n {9}\\^",
            "log | http": "'log' can only come last",
            "http | sqlite | log": "first or last",
            "http --prot=1 | log": "--prot",
            f"http | {app} | log": "any input of: user-clicks, user-regions",
            f"{app} --bind=click=x": "nothing called 'click'",
            f"{app} || log": "app.log.bind.input=TOPIC",
            ":main.http > log": "that step writes :out",
            "http --http-token=hush | log": "^(?!.*hush).*would be stored",
        }.items():
            self.assertRegex(
                self.refused("stream", "create", self.unique("bad"), definition, "--deploy"), problem
            )
        self.assertEqual(self.own("stream"), [])
        self.assertIn("can't name a stream", self.refused("stream", "create", "../up", "http | log"))
        self.assertIn("--list-bindings", self.refused("app", "register", "other", shutil.which("true")))
        self.millrace("stream", "create", "user", app)
        self.assertIn("the stream 'user' uses", self.refused("app", "unregister", app))

    def test_of_commands_that_race_for_a_name_one_wins(self):
        def create(name):
            return self.run_command(
                "millrace", "stream", "create", self.unique(name), "http | log"
            ).returncode

        create("first")
        with ThreadPoolExecutor(6) as pool:
            self.assertCountEqual(pool.map(create, "aaabbb"), [0, 0, 2, 2, 2, 2])
        self.assertEqual(len(self.own("stream")), 3)


class Kafka(Streams):
    on_kafka = True

    def test_destroying_a_stream_that_never_ran_spares_another_programs_offsets(self):
        name, topic = self.unique("spared"), self.unique("lines")
        self.millrace("topic", "create", topic, "--partitions=1")
        self.millrace("produce", topic, input="a line\n")
        broker = f"--bootstrap-server={os.environ['MILLRACE_TEST_BROKER']}"
        tool = [Path(__file__).parents[2] / "scripts/kafka", "tool", "consumer.group.ConsumerGroupCommand"]
        group = [*tool, broker, f"--group={name}.log"]
        subprocess.run(
            [*group, f"--topic={topic}", "--reset-offsets", "--to-latest", "--execute"], check=True
        )
        self.millrace("stream", "create", name, f":{topic} > log")
        self.millrace("stream", "destroy", name)
        self.assertRegex(subprocess.check_output([*group, "--describe"], text=True), rf"{topic} +0 +1 +1 +0 ")

    def test_a_password_reaches_only_the_environment(self):
        password = self.unique("pass word")
        stream = self.deploy("secret", f"http --port={free_port()} | log", "-X", f"sasl.password={password}")
        for pid in self.pids(stream):
            self.assertIn(password, Path(f"/proc/{pid}/environ").read_text())
            self.assertNotIn(password, Path(f"/proc/{pid}/cmdline").read_text())
        for file in filter(Path.is_file, self.folder.rglob("*")):
            self.assertNotIn(password.encode(), file.read_bytes(), file)
        stored = "".join(self.consume("millrace-pipelines", "--value-format", "hex"))
        self.assertIn(stream.encode().hex(), stored)
        self.assertNotIn(password.encode().hex(), stored)

        # The stream is found from any folder.
        self.assertIn("running", self.millrace("stream", "status", stream, "--data-dir", "elsewhere"))
