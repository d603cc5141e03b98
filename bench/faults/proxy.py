"""Stands between the nodes and the brokers, sees each request, and cuts connections on order."""

import asyncio
import threading
from collections import Counter
from dataclasses import dataclass, field
from enum import Enum


class Api(Enum):
    """The requests of a commit, by their keys in Kafka's protocol."""

    PRODUCE = 0
    ADD_PARTITIONS_TO_TXN = 24
    END_TXN = 26


class Loss(Enum):
    REQUEST = "the request is lost"
    ANSWER = "the answer is lost"
    LATE = "the request arrives after the cut"


@dataclass
class Cut:
    """For the next such request of that client."""

    client: str
    api: Api
    loss: Loss
    delay: float
    """The seconds for which a late request is held."""
    done: threading.Event = field(default_factory=threading.Event)


class Proxy:
    def __init__(self, ports: dict[int, int], linger: float = 5) -> None:
        """Forwards each key's port to its value's, on a thread of its own."""
        self.linger = linger
        """The seconds that a broker gets to act on a request whose sender was cut off."""
        self.cut: Cut | None = None
        self.coordinators: dict[str, int] = {}
        """For each client, the port of the broker that got its last EndTxn."""
        self.produced_bytes: Counter[tuple[str, int]] = Counter()
        """For each client and broker port, the total size of its Produce requests."""
        loop = asyncio.new_event_loop()
        for port, target in ports.items():
            loop.run_until_complete(self._listen(port, target))
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _listen(self, port: int, target: int) -> None:
        await asyncio.get_running_loop().create_server(lambda: _FromClient(self, target), "127.0.0.1", port)

    def inspect(self, request: bytes, target: int) -> Cut | None:
        # The size, the key, the version, a number, and the client's id after its length.
        key = int.from_bytes(request[4:6])
        client = request[14 : 14 + int.from_bytes(request[12:14])].decode()
        if key == Api.END_TXN.value:
            self.coordinators[client] = target
        if key == Api.PRODUCE.value:
            self.produced_bytes[client, target] += len(request)
        cut = self.cut
        if cut is None or (cut.client, cut.api.value) != (client, key):
            return None
        self.cut = None
        cut.done.set()
        return cut


class _FromBroker(asyncio.Protocol):
    def __init__(self, client: asyncio.Transport) -> None:
        self._client = client

    def data_received(self, data: bytes) -> None:
        if not self._client.is_closing():
            self._client.write(data)

    def connection_lost(self, _: Exception | None) -> None:
        self._client.close()


class _FromClient(asyncio.Protocol):
    def __init__(self, proxy: Proxy, target: int) -> None:
        self._proxy = proxy
        self._target = target
        self._loop = asyncio.get_running_loop()
        self._unsent = b""
        self._broker: asyncio.Transport | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        assert isinstance(transport, asyncio.Transport)
        self._client = transport
        transport.pause_reading()
        self._connecting = self._loop.create_task(self._connect())

    async def _connect(self) -> None:
        try:
            self._broker, _ = await self._loop.create_connection(
                lambda: _FromBroker(self._client), "127.0.0.1", self._target
            )
        except OSError:
            self._client.abort()
        else:
            self._client.resume_reading()

    def data_received(self, data: bytes) -> None:
        self._unsent += data
        while self._broker and len(self._unsent) >= (size := 4 + int.from_bytes(self._unsent[:4])):
            request, self._unsent = self._unsent[:size], self._unsent[size:]
            if cut := self._proxy.inspect(request, self._target):
                self._sever(cut, self._broker, request)
            elif not self._broker.is_closing():
                self._broker.write(request)

    def _sever(self, cut: Cut, broker: asyncio.Transport, request: bytes) -> None:
        self._broker = None
        self._client.abort()
        delay = cut.delay if cut.loss is Loss.LATE else 0
        if cut.loss is not Loss.REQUEST:
            self._loop.call_later(delay, broker.write, request)
        self._loop.call_later(delay + self._proxy.linger, broker.close)

    def connection_lost(self, _: Exception | None) -> None:
        if self._broker:
            self._broker.close()
