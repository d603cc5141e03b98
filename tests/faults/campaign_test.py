"""The parts of bench/faults that could let a campaign pass unearned."""

import contextlib
import random
import socket
import struct
import unittest

from flatness import trend
from proxy import Api, Cut, Loss, Proxy
from secure_broker import free_ports


class Flatness(unittest.TestCase):
    def is_flat(self, measure, level):
        return trend(measure, [(time, level(time)) for time in range(200)]).is_flat

    def test_noise_a_sawtooth_and_a_warm_up_are_flat(self):
        dice = random.Random(1)
        self.assertTrue(self.is_flat("threads", lambda _: dice.randint(50, 70)))
        self.assertTrue(self.is_flat("size, MB", lambda time: time % 30))
        self.assertTrue(self.is_flat("memory, MB", lambda time: 40 + min(time, 60)))

    def test_slow_leaks_are_not(self):
        self.assertFalse(self.is_flat("threads", lambda time: 60 + time // 6))
        self.assertFalse(self.is_flat("open files", lambda time: 100 + time // 3))
        self.assertFalse(self.is_flat("memory, MB", lambda time: 60 + time / 4))
        self.assertFalse(self.is_flat("size, MB", lambda time: time / 200))
        self.assertFalse(self.is_flat("count", lambda time: 6 + (time > 120)))


def request(api, client):
    body = struct.pack(">hhih", api.value, 0, 0, len(client)) + client.encode()
    return struct.pack(">i", len(body)) + body


class Cuts(unittest.TestCase):
    def test_only_the_chosen_request_is_cut_and_arrives_unless_it_is_lost(self):
        front, back = free_ports(2)
        broker = self.enterContext(socket.create_server(("127.0.0.1", back)))
        proxy = Proxy({front: back}, linger=0.01)
        others = request(Api.END_TXN, "b") + request(Api.PRODUCE, "a")
        chosen = request(Api.END_TXN, "a")
        for loss in Loss:
            with self.subTest(loss), socket.create_connection(("127.0.0.1", front)) as client:
                proxy.cut = Cut("a", Api.END_TXN, loss, delay=0.01)
                client.sendall(others + chosen + others)
                with contextlib.suppress(ConnectionResetError):
                    self.assertEqual(client.recv(1), b"")
                with broker.accept()[0] as accepted, accepted.makefile("rb") as arrived:
                    self.assertEqual(arrived.read(), others if loss is Loss.REQUEST else others + chosen)
        self.assertEqual(proxy.coordinators, {"a": back, "b": back})
