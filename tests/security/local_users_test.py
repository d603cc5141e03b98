"""A node's loopback ports give no data to another user of the machine."""

import os
import socket
import unittest

from node_fixture import (
    CLIENT_GREETING,
    SERVER_GREETING,
    TIMEOUT_SECONDS,
    exchange_greetings,
    get_cluster_address,
    run_curl,
)
from rig import Case
from rig import eventually as wait_until

OTHER_UID = 23456
PRIVATE_PATHS = ["status", "history", "topology", "stores", "stores/accounts"]


def connect_as(uid, address):
    connection = socket.socket()
    os.fchown(connection.fileno(), uid, -1)
    connection.settimeout(TIMEOUT_SECONDS)
    connection.connect(address)
    return connection


@unittest.skipUnless(os.geteuid() == 0, "only root can act as another user")
class LocalUsers(Case):
    def test_only_the_nodes_user_reads_stores_and_errors(self):
        node = self.start(flags=["--dead-letter-topic", "bad"])
        node.write(["private-key:1", "ann:private-value"])
        wait_until(lambda: "private-key" in run_curl(f"{node.url}/api/v1/stores/accounts")[1], "the row")
        wait_until(lambda: "private-value" in run_curl(f"{node.url}/api/v1/status")[1], "the error")
        for path in PRIVATE_PATHS:
            status, body = run_curl(f"{node.url}/api/v1/{path}", uid=OTHER_UID)
            self.assertEqual(status, 403, path)
            self.assertIn(f"uid {OTHER_UID}", body)
            self.assertNotIn("private-", body)
        for path in "/", "/health/ready", "/metrics":
            status, body = run_curl(node.url + path, uid=OTHER_UID)
            self.assertEqual(status, 200, path)
            self.assertNotIn("private-", body)

    def test_the_user_is_checked_for_each_address_family(self):
        for index, (listen, host) in enumerate([("[::1]", "[::1]"), ("127.0.0.1", "[::ffff:127.0.0.1]")]):
            node = self.start(f"node-{index}", ["--http-listen", f"{listen}:0"])
            url = f"{node.url.replace(listen, host)}/api/v1/stores"
            self.assertEqual(run_curl(url)[0], 200, url)
            self.assertEqual(run_curl(url, uid=OTHER_UID)[0], 403, url)

    def test_a_token_authorizes_another_user(self):
        node = self.start(token="api-token")
        self.assertEqual(run_curl(f"{node.url}/api/v1/stores", token="api-token", uid=OTHER_UID)[0], 200)

    def test_a_metrics_token_restricts_only_other_users(self):
        node = self.start(environment={"MILLRACE_HTTP_METRICS_TOKEN": "metrics-token"})
        for path, token, uid, expected in [
            ("/metrics", None, OTHER_UID, 401),
            ("/metrics", "metrics-token", OTHER_UID, 200),
            ("/api/v1/stores", "metrics-token", OTHER_UID, 403),
            ("/metrics", None, None, 200),
            ("/api/v1/stores", None, None, 200),
        ]:
            self.assertEqual(run_curl(node.url + path, token=token, uid=uid)[0], expected, (path, token, uid))

    def test_the_cluster_port_rejects_another_user(self):
        node = self.start()
        address = get_cluster_address(node)
        with connect_as(os.geteuid(), address) as connection:
            self.assertTrue(exchange_greetings(connection))
        with connect_as(OTHER_UID, address) as connection:
            self.assertFalse(exchange_greetings(connection))
        wait_until(lambda: f"uid {OTHER_UID}" in node.log.read_text(), "the warning")

    def test_a_node_sends_nothing_to_another_users_listener(self):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(TIMEOUT_SECONDS)
        # The second node connects to the address that the first one advertises.
        self.start("a", ["--advertise", f"127.0.0.1:{listener.getsockname()[1]}"])
        second = self.start("b")

        def serve_connection():
            with listener.accept()[0] as connection:
                os.fchown(connection.fileno(), OTHER_UID, -1)
                connection.settimeout(TIMEOUT_SECONDS)
                try:
                    self.assertEqual(connection.recv(len(CLIENT_GREETING)), CLIENT_GREETING)
                    connection.sendall(SERVER_GREETING)
                    self.assertEqual(connection.recv(4096), b"")
                except ConnectionError:
                    pass  # The node's connect timeout expired first.
            return f"uid {OTHER_UID}" in second.log.read_text()

        wait_until(serve_connection, "the warning")
