"""Sends records both ways between the millrace command and Confluent's serialisers."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import interop_test as samples
import invoice_pb2
import registries
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from google.protobuf import json_format

COMMAND = Path(os.environ["MILLRACE_TEST_BUILD"], "bin/millrace")
PLACE = samples.value_of("orders")


class Command(unittest.TestCase):
    def setUp(self):
        url = self.enterContext(registries.StandIn()).url
        self.client = SchemaRegistryClient({"url": url})
        self.options = [
            "--schema-registry-url",
            url,
            "--data-dir",
            self.enterContext(tempfile.TemporaryDirectory()),
        ]

    def convert(self, text, given, wanted):
        subprocess.run(
            [COMMAND, "produce", "orders", "-p0", "-V", given, *self.options], input=text.encode(), check=True
        )
        return subprocess.check_output(
            [COMMAND, "consume", "orders", "-l1", "-V", wanted, *self.options], text=True
        )

    def read(self, data):
        return json.loads(self.convert(data.hex(), "hex", "registry"))

    def write(self, value, form="registry"):
        return bytes.fromhex(self.convert(json.dumps(value), form, "hex"))

    def test_avro(self):
        value = {**samples.AS_AVRO, "channel": "web"}
        theirs = AvroSerializer(self.client, samples.AVSC, conf=samples.BY_TOPIC)(value, PLACE)
        in_microseconds = "2024-05-17T09:30:00.123000Z"
        self.assertEqual(self.read(theirs), {**samples.AS_JSON, "channel": "web", "placed": in_microseconds})
        self.assertEqual(self.write(samples.AS_JSON), theirs)
        ours = self.write(samples.AS_JSON, f"registry:{Path(__file__).with_name('order.avsc')}")
        self.assertEqual(AvroDeserializer(self.client, conf=samples.BY_TOPIC)(ours, PLACE), value)

    def test_json_schema(self):
        schema = json.dumps({"title": "Order", "type": "object"})
        theirs = JSONSerializer(schema, self.client, conf=samples.BY_TOPIC)(samples.AS_JSON, PLACE)
        self.assertEqual(self.read(theirs), samples.AS_JSON)
        read = JSONDeserializer(schema, schema_registry_client=self.client, conf=samples.BY_TOPIC)
        self.assertEqual(read(self.write(samples.AS_JSON), PLACE), samples.AS_JSON)

    def test_nested_protobuf_with_an_import(self):
        value = {"product": "té", "price": {"cents": "-5"}, "counts": {"a": 1}}
        item = json_format.ParseDict(value, invoice_pb2.Invoice.Item())
        theirs = ProtobufSerializer(type(item), self.client, conf=samples.BY_TOPIC)(item, PLACE)
        self.assertEqual(self.read(theirs), value)
        ours = self.write(value, f"registry:{Path(__file__).with_name('peer')}/invoice.proto#Invoice.Item")
        self.assertEqual(ours[5:], theirs[5:])
        self.assertEqual(ProtobufDeserializer(type(item), conf=samples.BY_TOPIC)(ours, PLACE), item)
        self.assertEqual(self.read(ours), value)
