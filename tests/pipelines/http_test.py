"""The http source, run alone."""

import fcntl
from concurrent.futures import ThreadPoolExecutor

from rig import Rig, free_port, post


class Http(Rig):
    def source(self, *options):
        self.port = free_port()
        return self.start(
            "http", "source", "--bind=output=out", "--partitions=1", f"--port={self.port}", *options
        )

    def test_many_records_in_a_request_are_all_written_or_none(self):
        self.source("--key-header=User", "--value-format=int64")
        ann = {"user": "ann"}
        self.assertEqual(post(self.port, " 1\n", headers=ann), (202, '{"records":1}\n'))
        self.assertEqual(
            post(self.port, "\ufeff2\r\n\r\n3".encode(), "/?lines", ann), (202, '{"records":2}\n')
        )
        self.assertEqual(post(self.port, "bob:4\ncy:-5\n", "/?key-separator=:")[0], 202)
        self.assertRegex(str(post(self.port, "6\nseven\n", "/?lines", ann)), "400.*line 2: .*seven")
        self.assertRegex(str(post(self.port, "8")), "400.*header user is missing")
        for status, path, method in [(404, "/x", "POST"), (405, "/", "PUT"), (400, "/?line", "POST")]:
            self.assertEqual(post(self.port, "9", path, ann, method)[0], status)
        target = ["http", "post", "--target", f"http://127.0.0.1:{self.port}", "-H", "user: di"]
        self.assertEqual(
            self.millrace(*target, "--lines", "--file", "-", input="10\n11\n"), '202 {"records":2}\n'
        )
        self.assertEqual(self.run_command("millrace", *target, "--data", "twelve").returncode, 1)
        written = ["ann\t1", "ann\t2", "ann\t3", "bob\t4", "cy\t-5", "di\t10", "di\t11"]
        self.assertEqual(self.consume("out", "--value-format=int64"), written)

    def test_a_body_past_the_limit_is_refused(self):
        self.source("--max-body=1KiB")
        self.assertEqual([post(self.port, "x" * size)[0] for size in (1025, 1024)], [413, 202])
        self.assertEqual(self.consume("out"), ["x" * 1024])

    def test_it_follows_its_topic_to_more_partitions(self):
        self.source("--pattern-poll=10ms")
        self.millrace("topic", "delete", "out")
        self.millrace("topic", "create", "out", "--partitions=2")

        def reaches_the_new_one():
            self.assertEqual(post(self.port, "a:1\nb:2\nc:3\nd:4", "/?key-separator=:")[0], 202)
            return bool(self.consume("out", "-p", "1"))

        self.eventually(reaches_the_new_one)

    def test_it_follows_its_topic_while_it_refuses_all_records(self):
        self.millrace("topic", "create", "out", "--compact")
        self.source("--pattern-poll=10ms")
        self.assertEqual(post(self.port, "keyless")[0], 400)
        self.millrace("topic", "delete", "out")
        self.millrace("topic", "create", "out")
        self.eventually(lambda: post(self.port, "keyless")[0], 202)

    def test_it_needs_its_token(self):
        (self.folder / "token").write_text("a-token-that-is-long-enough\n")
        self.source("--http-token-file=token")
        self.assertEqual(post(self.port, "no")[0], 401)
        target = f"http://127.0.0.1:{self.port}"
        self.millrace("http", "post", "--target", target, "--data", "yes", "--http-token-file", "token")
        self.assertEqual(self.consume("out"), ["yes"])

    def test_it_answers_after_the_commit_and_pushes_back_meanwhile(self):
        self.source("--max-wait=50ms")
        answers = []

        def post_another():
            answers.append(pool.submit(post, self.port, str(len(answers))))
            return any(answer.done() for answer in answers)

        with ThreadPoolExecutor(100) as pool, (self.folder / "millrace-data/log.sqlite-lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.eventually(post_another)
            self.assertEqual({answer.result()[0] for answer in answers if answer.done()}, {503})
        accepted = [str(number) for number, answer in enumerate(answers) if answer.result()[0] == 202]
        self.assertTrue(accepted)
        self.assertEqual(post(self.port, "later")[0], 202)
        self.assertCountEqual(self.consume("out"), [*accepted, "later"])
