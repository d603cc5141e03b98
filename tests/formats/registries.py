"""Schema registries on loopback: a stand-in that can be made to fail, and Apicurio."""

import base64
import contextlib
import http.server
import json
import socket
import ssl
import subprocess
import threading
import time
import urllib.parse
import urllib.request


class StandIn(http.server.ThreadingHTTPServer):
    """Answers the calls of Confluent's API that serialisers make. It checks no compatibility."""

    def __init__(self, user_info=None, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.user_info = user_info
        self.schemas = []
        self.subjects = {}
        self.soft_deleted = set()
        self.requests = []
        # Called with each path. It may sleep, or return a status to fail with, or a status and a reply.
        self.trouble = lambda _path: None
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            context.load_verify_locations(certificate[0])
            context.verify_mode = ssl.CERT_REQUIRED
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, parts, query, body):
        if parts[0] == "schemas":
            known = 0 < int(parts[2]) <= len(self.schemas)
            return (200, self.schemas[int(parts[2]) - 1]) if known else (404, {"error_code": 40403})
        if parts[1] in self.soft_deleted and query != "deleted=true":
            return 404, {"error_code": 40401}
        versions = self.subjects.setdefault(parts[1], [])
        if body is None:
            schema = versions[-1 if parts[3] == "latest" else int(parts[3]) - 1] if versions else None
        else:
            schema = {
                "schemaType": body.get("schemaType", "AVRO"),
                "schema": body["schema"],
                "references": body.get("references") or [],
            }
            if parts[2:] == ["versions"]:
                for known in (self.schemas, versions):
                    if schema not in known:
                        known.append(schema)
        if schema not in versions:
            return 404, {"error_code": 40403 if versions else 40401, "message": "not found"}
        return 200, {
            **schema,
            "subject": parts[1],
            "id": self.schemas.index(schema) + 1,
            "version": versions.index(schema) + 1,
        }


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        size = int(self.headers.get("Content-Length", 0))
        body = json.loads(self.rfile.read(size)) if size else None
        path, _, query = self.path.partition("?")
        self.server.requests.append(path)
        user_info = self.server.user_info
        if (
            user_info
            and self.headers["Authorization"] != "Basic " + base64.b64encode(user_info.encode()).decode()
        ):
            status, reply = 401, {"error_code": 401}
        elif trouble := self.server.trouble(path):
            status, reply = trouble if isinstance(trouble, tuple) else (trouble, {"message": "in trouble"})
        else:
            status, reply = self.server.answer(
                [urllib.parse.unquote(part) for part in path.split("/")[1:]], query, body
            )
        with contextlib.suppress(OSError):
            self.send_response(status)
            if status == 307:
                self.send_header("Location", "/login?token=secret")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def apicurio(jar):
    """Gives the URL of its Confluent-compatible API."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    options = ["-XX:TieredStopAtLevel=1", "-Dquarkus.http.host=127.0.0.1", f"-Dquarkus.http.port={port}"]
    url = f"http://127.0.0.1:{port}/apis/ccompat/v6"
    with subprocess.Popen(["java", *options, "-jar", jar], stdout=subprocess.DEVNULL) as server:
        try:
            deadline = time.monotonic() + 120
            while not answers(url + "/subjects"):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("Apicurio did not start")
                time.sleep(0.5)
            yield url
        finally:
            server.terminate()


def answers(url):
    try:
        with urllib.request.urlopen(url, timeout=30):
            return True
    except OSError:
        return False
