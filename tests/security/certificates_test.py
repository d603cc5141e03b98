"""Only a certificate for the application identifies a node."""

import shutil
import socket
import ssl

from node_fixture import SHOP, TIMEOUT_SECONDS, exchange_greetings, get_cluster_address, run_program
from rig import Case
from rig import eventually as wait_until

NEW_CERTIFICATE = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
NODE_NAME = "shop.millrace.internal"


class Certificates(Case):
    def setUp(self):
        super().setUp()
        self.ca_certificate, self.ca_key = self.folder / "ca.pem", self.folder / "ca.key"
        output = ["-out", self.ca_certificate, "-keyout", self.ca_key]
        run_program(*NEW_CERTIFICATE.split(), "-subj", "/CN=company", *output)

    def issue_certificate(self, common_name, dns_name=None):
        """Returns a directory for --tls-dir."""
        directory = self.folder / f"tls-{common_name}"
        directory.mkdir()
        shutil.copy(self.ca_certificate, directory)
        run_program(
            *NEW_CERTIFICATE.split(),
            *["-subj", f"/CN={common_name}", "-CA", self.ca_certificate, "-CAkey", self.ca_key],
            *["-addext", "basicConstraints=CA:FALSE"],
            *(["-addext", f"subjectAltName=DNS:{dns_name}"] if dns_name else []),
            *["-out", directory / "node.pem", "-keyout", directory / "node.key"],
        )
        return directory

    def is_accepted(self, node, tls_directory):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.load_verify_locations(tls_directory / "ca.pem")
        context.load_cert_chain(tls_directory / "node.pem", tls_directory / "node.key")
        address = get_cluster_address(node)
        with context.wrap_socket(socket.create_connection(address, TIMEOUT_SECONDS)) as connection:
            return exchange_greetings(connection)

    def test_a_client_certificate_must_name_the_application(self):
        node = self.start(flags=["--tls-dir", self.issue_certificate("a", NODE_NAME)])
        self.assertTrue(self.is_accepted(node, self.issue_certificate("b", NODE_NAME)))
        for common_name, dns_name in [
            ("web", "www.example.com"),
            ("other-application", "shop-eu.millrace.internal"),
            ("other-case", "Shop.millrace.internal"),
            ("wildcard", "*.millrace.internal"),
            (NODE_NAME, None),
        ]:
            self.assertFalse(self.is_accepted(node, self.issue_certificate(common_name, dns_name)), dns_name)
        wait_until(lambda: NODE_NAME in node.log.read_text(), "the warning")

    def test_a_server_certificate_must_name_the_application(self):
        other = self.issue_certificate("web", "www.example.com")
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(other / "node.pem", other / "node.key")
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(TIMEOUT_SECONDS)
        # The second node connects to the address that the first one advertises.
        flags = ["--tls-dir", self.issue_certificate("a", NODE_NAME)]
        self.start("a", [*flags, "--advertise", f"127.0.0.1:{listener.getsockname()[1]}"])
        second = self.start("b", flags)

        def serve_connection():
            with listener.accept()[0] as connection, self.assertRaises(OSError):
                context.wrap_socket(connection, server_side=True).close()
            return NODE_NAME in second.log.read_text()

        wait_until(serve_connection, "the warning")

    def test_nodes_that_share_a_certificate_need_no_name(self):
        shared = self.issue_certificate("shared")
        node = self.start(flags=["--tls-dir", shared])
        self.assertTrue(self.is_accepted(node, shared))
        self.assertFalse(self.is_accepted(node, self.issue_certificate("other")))

    def test_generated_certificates_pass_strict_verification(self):
        directory = self.folder / "tls"
        run_program(SHOP, "--application-id", "shop-eu", "--make-certificates", directory)
        verify = ["openssl", "verify", "-x509_strict", "-CAfile", directory / "ca.pem"]
        for check in [
            "-purpose sslclient -verify_hostname shop-eu.millrace.internal",
            "-purpose sslserver -verify_hostname localhost -verify_ip 127.0.0.1",
            "-purpose sslserver -verify_ip ::1",
        ]:
            self.assertIn("OK", run_program(*verify, *check.split(), directory / "node.pem"))
