"""A real broker on loopback with SASL_SSL, mutual TLS and the standard authorizer."""

import contextlib
import random
import re
import socket
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
PASSWORD = 'pa55 "w0rd" s3cret'
STORE_PASSWORD = "st0re-s3cret"
KEY_PASSWORD = "k3y-s3cret"
QUOTED_PASSWORD = '"' + PASSWORD.replace('"', r"\\\"") + '"'


def free_ports(count):
    """Consecutive, and below those that the kernel picks for outgoing connections."""
    while True:
        first = random.randrange(10000, 18000)
        with contextlib.suppress(OSError), contextlib.ExitStack() as sockets:
            for port in range(first, first + count):
                sockets.enter_context(socket.create_server(("127.0.0.1", port)))
            return range(first, first + count)


def documented_acls():
    """Resource, name, pattern and operation, from the manual's table."""
    rows = re.findall(
        r"^\| (\w+) \| `(\S+)` \| (literal|prefixed) \| ([\w, ]+) \|",
        (ROOT / "docs/security.md").read_text(),
        re.MULTILINE,
    )
    return [(*row[:3], operation) for row in rows for operation in row[3].split(", ")]


def make_stores(folder):
    def run(command):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)

    request = "openssl req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256"
    for name in ("ca", "stranger"):
        run(f"{request} -subj /CN={name} -keyout {name}.key -out {name}.pem")
    for name in ("broker", "mutual"):
        signing = (
            "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        )
        run(f"{request} -subj /CN={name} {signing} -keyout {name}.key -out {name}.pem")
        export = f"openssl pkcs12 -export -passout pass:{STORE_PASSWORD}"
        run(f"{export} -in {name}.pem -inkey {name}.key -out {name}.p12")
    run(f"openssl pkcs8 -topk8 -in mutual.key -out locked.key -passout pass:{KEY_PASSWORD}")
    for kind, name in (("PKCS12", "trust.p12"), ("JKS", "trust.jks")):
        trust = f"keytool -importcert -noprompt -file ca.pem -storepass {STORE_PASSWORD}"
        run(f"{trust} -storetype {kind} -keystore {name}")


class SecureBroker(contextlib.ExitStack):
    """`open` is a listener without a login, whose users may do everything."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.open, self.controller, self.sasl, self.mutual = (f"127.0.0.1:{port}" for port in free_ports(4))

    def start(self):
        make_stores(self.folder)
        modules = "org.apache.kafka.common.security"
        plain = f"{modules}.plain.PlainLoginModule required user_plain={QUOTED_PASSWORD};"
        scram = f"{modules}.scram.ScramLoginModule required;"
        settings = {
            "listeners": f"PLAINTEXT://{self.open},CONTROLLER://{self.controller},"
            f"SASL_SSL://{self.sasl},SSL://{self.mutual}",
            "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,"
            "SASL_SSL:SASL_SSL,SSL:SSL",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.sasl_ssl.plain.sasl.jaas.config": plain,
            "listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config": scram,
            "listener.name.ssl.ssl.client.auth": "required",
            "ssl.keystore.location": self.folder / "broker.p12",
            "ssl.keystore.password": STORE_PASSWORD,
            "ssl.truststore.location": self.folder / "trust.p12",
            "ssl.truststore.password": STORE_PASSWORD,
        }
        script, home = ROOT / "scripts/kafka", self.folder / "broker"
        pairs = [f"{name}={value}" for name, value in settings.items()]
        subprocess.run([script, "start", home, self.open.split(":")[1], *pairs], check=True)
        self.callback(subprocess.run, [script, "stop", home], check=True)
        self.admin = self.enter_context(
            subprocess.Popen(
                [ROOT / "tests/security/operator", self.open],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )

    def order(self, *words):
        print(*words, sep="\t", file=self.admin.stdin, flush=True)
        rows = []
        while (row := self.admin.stdout.readline()) != "done\n":
            if not row:
                raise RuntimeError(f"the broker refused {words[:2]}")
            rows.append(row)
        return rows

    def admit(self, user, application, without=lambda *_: False):
        """Gives the user the manual's ACLs for word count."""
        names = {"INPUT": "lines", "OUTPUT": "word-counts", "APP": application}
        for resource, name, pattern, operation in documented_acls():
            if not without(resource, name, operation):
                real = re.sub("|".join(names), lambda found: names[found[0]], name)
                kinds = (re.sub("(?<=[a-z])(?=[A-Z])", "_", word) for word in (resource, operation))
                self.order("allow", f"User:{user}", next(kinds), real, pattern.upper(), next(kinds))
