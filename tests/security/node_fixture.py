"""Helpers for the tests that run tests/monitoring/shop on the embedded log."""

import os
import subprocess
from pathlib import Path

SHOP = Path(os.environ["MILLRACE_TEST_SHOP"])
MILLRACE = SHOP.with_name("millrace")
CLIENT_GREETING = b"millrace 1?"
SERVER_GREETING = b"millrace 1!"
TIMEOUT_SECONDS = 60


def run_program(*arguments, **options):
    """Returns the standard output of a program that must succeed."""
    result = subprocess.run(arguments, capture_output=True, text=True, check=False, **options)
    assert result.returncode == 0, (arguments, result.stdout, result.stderr)
    return result.stdout


def run_curl(url, *arguments, token=None, uid=None):
    """Returns the HTTP status and body. The status is 0 if there is no response."""
    command = ["curl", "--disable", "--silent", "--noproxy", "*", "--write-out", "%{http_code}", url]
    if token:
        command += ["--oauth2-bearer", token]
    output = subprocess.run(
        [*command, *arguments], capture_output=True, text=True, check=False, user=uid, timeout=TIMEOUT_SECONDS
    ).stdout
    return int(output[-3:]), output[:-3]


def get_cluster_address(node):
    """Returns the host and port on which the only node of a cluster listens for other nodes."""
    host, port = node.api("status")["nodes"][0]["address"].rsplit(":", 1)
    return host.strip("[]"), int(port)


def exchange_greetings(connection):
    """Returns whether the node accepts the connection as one from another node."""
    try:
        connection.sendall(CLIENT_GREETING)
        return connection.recv(len(SERVER_GREETING)) == SERVER_GREETING
    except TimeoutError:
        raise
    except OSError:
        return False
