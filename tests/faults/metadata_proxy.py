"""A TCP proxy that can empty the broker list in Metadata responses, as a fenced broker does."""

import contextlib
import socket
import socketserver
import threading

METADATA_API_KEY = 3


def read_frames(connection):
    """Yields each Kafka request or response without its size prefix."""
    with contextlib.suppress(OSError), connection.makefile("rb") as stream:
        while size := int.from_bytes(stream.read(4)):
            yield stream.read(size)


def write_frame(connection, frame):
    with contextlib.suppress(OSError):
        connection.sendall(len(frame).to_bytes(4) + frame)


def remove_broker(response):
    """Takes a Metadata response of version 9 or later that lists one broker without a rack."""
    # The correlation id, the header's tagged fields and the throttle time precede the array.
    start = 9
    host_size = response[start + 5] - 1
    # The array length, then the node id, host length, host, port, rack and tagged fields.
    end = start + 1 + 4 + 1 + host_size + 4 + 1 + 1
    return response[:start] + b"\x01" + response[end:] if response[start] == 2 else response


class MetadataProxy(socketserver.ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port, broker_port):
        super().__init__(("127.0.0.1", port), ProxyConnection)
        self.broker_port = broker_port
        self.hides_broker = False
        threading.Thread(target=self.serve_forever, daemon=True).start()


class ProxyConnection(socketserver.BaseRequestHandler):
    def handle(self):
        self.metadata_correlation_ids = set()
        with (
            contextlib.suppress(OSError),
            socket.create_connection(("127.0.0.1", self.server.broker_port)) as broker,
        ):
            threading.Thread(target=self.forward_responses, args=(broker,), daemon=True).start()
            for request in read_frames(self.request):
                if int.from_bytes(request[:2]) == METADATA_API_KEY:
                    self.metadata_correlation_ids.add(request[4:8])
                write_frame(broker, request)
            broker.shutdown(socket.SHUT_RDWR)

    def forward_responses(self, broker):
        for response in read_frames(broker):
            is_modified = self.server.hides_broker and response[:4] in self.metadata_correlation_ids
            write_frame(self.request, remove_broker(response) if is_modified else response)
        with contextlib.suppress(OSError):
            self.request.shutdown(socket.SHUT_RDWR)
