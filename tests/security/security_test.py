"""Word count on a secured broker, from Java clients' files, under just the ACLs of docs/security.md."""

import collections
import json
import os
import random
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from secure_broker import KEY_PASSWORD, PASSWORD, QUOTED_PASSWORD, STORE_PASSWORD, SecureBroker

BIN = Path(os.environ["MILLRACE_TEST_BUILD"], "bin")
TOPICS = ("lines", "word-counts")
LINES = ["all streams lead to kafka", "hello kafka streams", "join kafka summit"]
# Well under the 30 s of a transaction's or a login's timeout, with room for a busy machine.
PROMPTLY = 20
FOLDER = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
BROKER = unittest.enterModuleContext(SecureBroker(FOLDER))


def setUpModule():
    BROKER.start()
    BROKER.order("scram", "scram", PASSWORD)
    for topic in TOPICS:
        BROKER.order("topic", topic)


def scram_file(password=QUOTED_PASSWORD, user="scram"):
    return f"""bootstrap.servers : {BROKER.sasl}
security.protocol : SASL_SSL
sasl.mechanism : SCRAM-SHA-512
sasl.jaas.config : org.apache.kafka.common.security.scram.ScramLoginModule required \\
    username="{user}" \\
    password={password};
ssl.truststore.location : {FOLDER}/trust.p12
ssl.truststore.password : {STORE_PASSWORD}
"""


def cloud_file(password=PASSWORD):
    """With the names that Confluent Cloud gives a Java client, as Windows saves them."""
    text = f"""\ufeff# The cluster
bootstrap.servers={BROKER.sasl}
security.protocol=SASL_SSL
sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required \\
  username='plain' password='{password}';
sasl.mechanism=PLAIN
client.dns.lookup=use_all_dns_ips
session.timeout.ms=45000
acks=all
client.id=ccloud-java-client
ssl.truststore.type=PEM
ssl.truststore.location={FOLDER}/ca.pem

# The registry, which word count never calls
schema.registry.url=https://{BROKER.mutual}
basic.auth.credentials.source=USER_INFO
basic.auth.user.info=key:{STORE_PASSWORD}
"""
    return text.replace("\n", "\r\n")


def mutual_file(own):
    trust = f"ssl.truststore.location={FOLDER}/ca.pem"
    return f"bootstrap.servers={BROKER.mutual}\nsecurity.protocol=SSL\n{trust}\n{own}"


def key_store(password=STORE_PASSWORD):
    return f"ssl.keystore.location={FOLDER}/mutual.p12\nssl.keystore.password={password}\n"


def inline(name):
    return " \\\n  ".join((FOLDER / name).read_text().splitlines())


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.runs = 0
        self.application = self._testMethodName
        for topic in TOPICS:
            BROKER.order("empty", topic)

    def launch(self, properties, *flags):
        self.runs += 1
        config, log = self.folder / f"{self.runs}.properties", self.folder / f"{self.runs}.log"
        config.write_bytes(properties.encode())
        command = [BIN / "word-count", "--config", config, "--application-id", self.application, *flags]
        with log.open("w") as errors:
            node = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=errors)
        node.log = log.read_text
        self.addCleanup(self.end, node)
        return node

    def end(self, node):
        node.kill()
        node.wait()
        for secret in ("s3cret", "pa55", "PRIVATE KEY", (FOLDER / "mutual.key").read_text().splitlines()[2]):
            self.assertNotIn(secret, node.log())

    def await_line(self, node, words, patience=90):
        deadline = time.monotonic() + patience
        while not any(all(word in line for word in words) for line in node.log().splitlines()):
            self.assertLess(time.monotonic(), deadline, node.log())
            time.sleep(0.02)

    def feed(self, lines):
        BROKER.order("write", "lines", *lines)

    def counts(self):
        rows = BROKER.order("print", "word-counts")
        return {word: int(count) for word, count in map(str.split, rows)}

    def finish(self, properties, *flags):
        node = self.launch(properties, "--until-idle", *flags)
        self.assertEqual(node.wait(120), 0, node.log())
        return node.log()


class Logins(Case):
    def check_word_count(self, user, properties):
        BROKER.admit(user, self.application)
        self.feed(LINES)
        log = self.finish(
            properties, "--log-level", "debug", "--log-format", "json", "-X", "debug=conf,security,broker"
        )
        self.assertEqual(self.counts(), collections.Counter(" ".join(LINES).split()))
        self.assertTrue([line for line in log.splitlines() if "Kafka client" in json.loads(line)["message"]])
        self.assertNotIn("uthoriz", log)
        self.assertNotIn('"level":"error"', log)

    def test_scram(self):
        self.check_word_count("scram", scram_file())

    def test_plain(self):
        self.check_word_count("plain", cloud_file())

    def test_mutual_tls_from_pkcs12(self):
        self.check_word_count("CN=mutual", mutual_file(key_store()))

    def test_mutual_tls_from_pem(self):
        own = f"ssl.keystore.type=PEM\nssl.keystore.key={inline('locked.key')}\n"
        own += f"ssl.keystore.certificate.chain={inline('mutual.pem')}\nssl.key.password={KEY_PASSWORD}\n"
        self.check_word_count("CN=mutual", mutual_file(own))

    def test_restore_and_reset(self):
        self.check_word_count("scram", scram_file())
        self.feed(LINES)
        self.finish(scram_file(), "--state-dir", "empty")
        self.assertEqual(self.counts()["kafka"], 6)
        self.assertIn("is reset", self.finish(scram_file(), "--reset"))


class Mistakes(Case):
    def test_logins_and_stores(self):
        for properties, words in (
            (scram_file('"wrong-s3cret"'), "Authentication failed"),
            (cloud_file("wrong-s3cret"), "Invalid username or password"),
            (scram_file() + f"ssl.truststore.location={FOLDER}/stranger.pem", "certificate verify failed"),
            (scram_file() + f"ssl.truststore.location={FOLDER}/trust.jks", "keytool -importkeystore"),
            (mutual_file(key_store("wrong-s3cret")), "password is wrong"),
            (mutual_file(""), "certificate"),
        ):
            with self.subTest(words):
                node = self.launch(properties)
                self.assertEqual(node.wait(PROMPTLY), 2, node.log())
                self.assertIn(words, node.log().splitlines()[-1])

    def test_each_missing_acl_is_named(self):
        self.feed(LINES)
        nodes = {}
        for missing, resource in (
            (("Topic", "INPUT", "Read"), "lines"),
            (("Topic", "INPUT", "DescribeConfigs"), "lines"),
            (("Topic", "OUTPUT", "Write"), "word-counts"),
            (("Topic", "APP-millrace-", "Create"), "{}-millrace-"),
            (("Topic", "APP-millrace-", "Read"), "{}-millrace-"),
            (("Topic", "APP-millrace-", "Write"), "{}-millrace-"),
            (("Topic", "APP-millrace-", "Delete"), "{}-millrace-"),
            (("Group", "APP", "Read"), "group '{}'"),
            (("TransactionalId", "APP-millrace-", "Write"), "at_least_once"),
        ):
            self.application = f"partial{len(nodes)}"
            BROKER.order("scram", self.application, PASSWORD)
            BROKER.admit(self.application, self.application, lambda *acl, missing=missing: acl == missing)
            nodes[missing] = self.launch(scram_file(user=self.application)), resource.format(self.application)
        for missing, (node, resource) in nodes.items():
            with self.subTest(missing):
                self.await_line(node, ["This account lacks", resource], PROMPTLY)


class WithoutTransactions(Case):
    def test_no_record_is_lost_through_kills_and_a_pause(self):
        BROKER.order("scram", "limited", PASSWORD)
        BROKER.admit("limited", self.application, lambda resource, *_: resource == "TransactionalId")
        properties = scram_file(user="limited") + "processing.guarantee=at_least_once\n"
        chance, sent = random.Random(7), collections.Counter()

        def feed():
            lines = [f"w{chance.randrange(5000)} w{chance.randrange(50)}" for _ in range(10000)]
            sent.update(" ".join(lines).split())
            self.feed(lines)

        def start():
            node = self.launch(properties, "--state-dir", f"state{self.runs}")
            self.await_line(node, ["has joined"])
            return node

        feed()
        self.finish(properties)
        self.assertEqual(self.counts(), sent)

        for _ in range(2):
            node = start()
            feed()
            time.sleep(chance.random() / 20)
            node.kill()

        sleeper = start()
        feed()
        sleeper.send_signal(signal.SIGSTOP)
        heir = start()
        feed()
        sleeper.send_signal(signal.SIGCONT)
        self.await_line(sleeper, ["fenced"])
        for node in (sleeper, heir):
            node.terminate()
            self.assertEqual(node.wait(90), 0, node.log())

        # Each word comes once more, so the last counts show what the changelogs hold.
        self.feed(list(sent))
        sent.update(list(sent))
        self.finish(properties, "--state-dir", "last")
        counts = self.counts()
        self.assertEqual({word: count for word, count in sent.items() if counts[word] < count}, {})
