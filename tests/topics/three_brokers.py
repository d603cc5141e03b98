"""Runs a command beside three brokers on loopback that enforce ACLs.

usage: three_brokers.py [--first-port PORT] COMMAND...
"""

import argparse
import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "tests/security"))

from secure_broker import documented_acls, free_ports  # noqa: E402

BROKER_COUNT = 3
# Plain text for the superuser, the controller, and SASL for the application.
PORTS_PER_BROKER = 3
START_TIMEOUT_SECONDS = 240


def make_settings(index, first_port):
    """Broker 0 is also the only controller."""
    port = first_port + index * PORTS_PER_BROKER
    listeners = f"PLAINTEXT://127.0.0.1:{port},SASL_PLAINTEXT://127.0.0.1:{port + 2}"
    login_module = "org.apache.kafka.common.security.plain.PlainLoginModule"
    return {
        "node.id": index + 1,
        "process.roles": "broker" if index else "broker,controller",
        "listeners": listeners if index else f"{listeners},CONTROLLER://127.0.0.1:{port + 1}",
        "listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,"
        "SASL_PLAINTEXT:SASL_PLAINTEXT",
        "controller.quorum.voters": f"1@127.0.0.1:{first_port + 1}",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_plaintext.plain.sasl.jaas.config": (
            f'{login_module} required user_application="test-password";'
        ),
        "offsets.topic.replication.factor": BROKER_COUNT,
        "transaction.state.log.replication.factor": BROKER_COUNT,
        "transaction.state.log.min.isr": 2,
        "unclean.leader.election.enable": "true",
    }


def wait_until_listening(port, process):
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.1)
    raise RuntimeError(f"the broker on port {port} did not start")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--first-port", type=int)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    first_port = arguments.first_port or free_ports(BROKER_COUNT * PORTS_PER_BROKER)[0]
    with contextlib.ExitStack() as stack:
        directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="millrace-brokers."))
        brokers = {}
        for index in range(BROKER_COUNT):
            port = first_port + index * PORTS_PER_BROKER
            settings = [f"{name}={value}" for name, value in make_settings(index, first_port).items()]
            command = [ROOT / "scripts/kafka", "small", f"{directory}/{index}", str(port), *settings]
            brokers[port] = stack.enter_context(subprocess.Popen(command))
            stack.callback(brokers[port].kill)
        for port, process in brokers.items():
            wait_until_listening(port, process)
        environment = {
            "MILLRACE_TEST_LOG": "kafka",
            "MILLRACE_TEST_BROKER": f"127.0.0.1:{first_port}",
            "MILLRACE_TEST_SASL_BROKER": f"127.0.0.1:{first_port + 2}",
            "MILLRACE_TEST_ACLS": "\n".join(" ".join(acl) for acl in documented_acls()),
        }
        return subprocess.run(arguments.command, env=os.environ | environment, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
