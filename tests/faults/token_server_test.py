"""Only status 400 or 401 from an OAuth token endpoint is a setup error, which has exit code 2."""

import http.server
import threading

from rig import CommandTest
from secure_broker import free_ports


class StatusHandler(http.server.BaseHTTPRequestHandler):
    """Responds with the status that the path names."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        body = b'{"error": "from the token endpoint"}'
        self.send_response(int(self.path[1:]))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class TokenServer(CommandTest):
    def test_exit_code_depends_on_the_token_endpoints_status(self):
        port, closed_port = free_ports(2)
        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", port), StatusHandler))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        self.addCleanup(server.shutdown)
        self.environment["MILLRACE_BOOTSTRAP_SERVERS"] = f"127.0.0.1:{closed_port}"
        expected_codes = {f"{port}/400": 2, f"{port}/401": 2, f"{port}/404": 1, f"{port}/503": 1}
        expected_codes[f"{closed_port}/token"] = 1

        nodes = {endpoint: self.start_node(endpoint) for endpoint in expected_codes}
        for endpoint, node in nodes.items():
            with self.subTest(endpoint):
                _, log = node.communicate(timeout=120)
                self.assertEqual(node.returncode, expected_codes[endpoint], log)
                self.assertIn(b"OAUTHBEARER token", log.splitlines()[-1])

    def start_node(self, endpoint):
        properties = {
            "security.protocol": "sasl_plaintext",
            "sasl.mechanism": "OAUTHBEARER",
            "sasl.oauthbearer.method": "oidc",
            "sasl.oauthbearer.client.id": "test",
            "sasl.oauthbearer.client.secret": "test",
            "sasl.oauthbearer.token.endpoint.url": f"http://127.0.0.1:{endpoint}",
        }
        flags = [word for name, value in properties.items() for word in ("-X", f"{name}={value}")]
        return self.start("word-count", *flags)
