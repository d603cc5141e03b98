"""Sends bytes both ways between Millrace and Apache Avro, Protobuf and Confluent's serialisers."""

import datetime
import io
import json
import os
import subprocess
import unittest
from pathlib import Path

import avro.io
import avro.schema
import invoice_pb2
import registries
from confluent_kafka.schema_registry import Schema, SchemaReference, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import json_format

PEER = Path(os.environ["MILLRACE_TEST_BUILD"], "bin/formats-peer")
AVSC = Path(__file__).with_name("order.avsc").read_text()
AS_JSON = {
    "id": -(2**63) + 1,
    "status": "paid",
    "placed": "2024-05-17T09:30:00.123Z",
    "lines": [{"product": 'té "😀"', "quantity": -2}, {"product": "", "quantity": 2**31 - 1}],
    "taxes": {"vat": 0.19, "eco": -1e-7},
    "note": None,
}
AS_AVRO = {**AS_JSON, "placed": datetime.datetime.fromisoformat(AS_JSON["placed"])}
BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}


def value_of(topic):
    return SerializationContext(topic, MessageField.VALUE)


def changed_avsc(without, *more):
    schema = json.loads(AVSC)
    schema["fields"] = [field for field in schema["fields"] if field["name"] not in without] + list(more)
    return json.dumps(schema)


class Interop(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        jar = os.environ.get("MILLRACE_TEST_APICURIO")
        cls.stand_in = None if jar else cls.enterClassContext(registries.StandIn())
        cls.url = cls.enterClassContext(registries.apicurio(jar)) if jar else cls.stand_in.url
        cls.client = SchemaRegistryClient({"url": cls.url})

    def ask(self, form, topic, line):
        done = subprocess.run(
            [PEER, form, topic, self.url], input=line, text=True, stdout=subprocess.PIPE, check=True
        )
        return done.stdout.strip()

    def write(self, form, topic, value):
        answer = self.ask(form, topic, "write " + json.dumps(value))
        self.assertRegex(answer, "^[0-9a-f]+$")
        return bytes.fromhex(answer)

    def read(self, form, data):
        answer = self.ask(form, "any", "read " + data.hex())
        return json.loads(answer) if answer.startswith("{") else answer

    def avro_bytes(self, schema, topic, value):
        return AvroSerializer(self.client, schema, conf=BY_TOPIC)(value, value_of(topic))

    def test_apache_avro(self):
        schema = avro.schema.parse(AVSC)
        for note in (None, "ring twice"):
            ours = self.write("bare-avsc", "none", {**AS_JSON, "note": note})
            expected = {**AS_AVRO, "note": note, "channel": "web"}
            self.assertEqual(
                avro.io.DatumReader(schema).read(avro.io.BinaryDecoder(io.BytesIO(ours))), expected
            )
            theirs = io.BytesIO()
            avro.io.DatumWriter(schema).write(expected, avro.io.BinaryEncoder(theirs))
            self.assertEqual(self.read("bare-avsc", theirs.getvalue()), {**AS_JSON, "note": note})

    def test_avro_under_a_derived_schema(self):
        ours = self.write("avro", "derived", AS_JSON)
        self.assertEqual(AvroDeserializer(self.client, conf=BY_TOPIC)(ours, value_of("derived")), AS_AVRO)
        derived = self.client.get_latest_version("derived-value").schema.schema_str
        self.assertEqual(avro.schema.parse(derived).fullname, "shop.Order")
        self.assertEqual(self.read("avro", self.avro_bytes(derived, "derived", AS_AVRO)), AS_JSON)

    def test_avro_under_exactly_the_avsc(self):
        ours = self.write("avsc", "bound", AS_JSON)
        self.assertEqual(
            json.loads(self.client.get_latest_version("bound-value").schema.schema_str), json.loads(AVSC)
        )
        self.assertEqual(
            AvroDeserializer(self.client, conf=BY_TOPIC)(ours, value_of("bound")),
            {**AS_AVRO, "channel": "web"},
        )

    def test_avro_under_an_older_schema(self):
        older = changed_avsc(
            ["note", "taxes", "id"], {"name": "id", "type": "int"}, {"name": "comment", "type": "string"}
        )
        theirs = self.avro_bytes(older, "older", {**AS_AVRO, "id": 7, "comment": "hi"})
        self.assertEqual(
            self.read("avsc", theirs), {**AS_JSON, "id": 7, "note": "hi", "taxes": {"flat": 0.5}}
        )
        self.assertRegex(self.read("avro", theirs), "^bad: .*'taxes' is missing")

    def test_avro_under_a_newer_schema(self):
        link = {
            "type": "record",
            "name": "Link",
            "fields": [{"name": "weight", "type": "float"}, {"name": "next", "type": ["null", "Link"]}],
        }
        status = {"type": "enum", "name": "Status", "symbols": ["lost", "paid"]}
        newer = changed_avsc(
            ["status"],
            {"name": "chain", "type": {"type": "map", "values": link}},
            {"name": "status", "type": status},
        )
        chain = {"a": {"weight": 1, "next": {"weight": 2, "next": None}}}
        theirs = self.avro_bytes(newer, "newer", {**AS_AVRO, "chain": chain, "status": "lost"})
        self.assertEqual(self.read("avsc", theirs), {**AS_JSON, "status": "open"})
        self.assertRegex(self.read("avro", theirs), "^bad: .*'status' is a name that is no ")

    def test_avro_with_a_reference(self):
        line = {
            "type": "record",
            "name": "parts.Line",
            "fields": [{"name": "product", "type": "string"}, {"name": "quantity", "type": "long"}],
        }
        self.client.register_schema("line", Schema(json.dumps(line), "AVRO"))
        text = changed_avsc(["lines"], {"name": "lines", "type": {"type": "array", "items": "parts.Line"}})
        theirs = self.avro_bytes(
            Schema(text, "AVRO", [SchemaReference("parts.Line", "line", 1)]), "referring", AS_AVRO
        )
        self.assertEqual(self.read("avro", theirs), AS_JSON)
        if self.stand_in:
            self.stand_in.soft_deleted.add("line")
            self.assertEqual(self.read("avro", theirs), AS_JSON)

    def test_a_failing_registry_is_never_the_records_fault(self):
        if not self.stand_in:
            self.skipTest("only the stand-in fails on demand")
        self.addCleanup(setattr, self.stand_in, "trouble", self.stand_in.trouble)
        for trouble, cause in [
            ((500, {"error_code": 40403}), "answers 500"),
            ((404, {"error_code": 404}), "answers 404"),
            (403, "may not do this"),
            (429, "in trouble"),
            (307, "redirects to http://127.0.0.1:[0-9]+/login, which"),
            ((200, {}), '"schema" is missing'),
            ((200, {"schema": "x" * (17 << 20)}), "over 16 MiB"),
        ]:
            with self.subTest(cause):
                self.stand_in.trouble = lambda _path, trouble=trouble: trouble
                self.assertRegex(self.read("avro", bytes.fromhex("000000000100")), f"^unavailable: .*{cause}")

    def test_an_unknown_id_is_the_records_fault(self):
        self.assertRegex(
            self.read("avro", bytes.fromhex("000001869f00")), "^bad: .*no schema with the id 99999"
        )
        self.assertRegex(self.read("avro", b"{}"), "^bad: .*schema id")

    def test_a_lagging_replica_is_retried(self):
        if not self.stand_in:
            self.skipTest("only the stand-in fails on demand")
        data = self.write("avro", "lagging", AS_JSON)
        replies = [(404, {"error_code": 40403})]
        self.addCleanup(setattr, self.stand_in, "trouble", self.stand_in.trouble)
        self.stand_in.trouble = lambda _path: replies.pop() if replies else None
        self.assertEqual(self.read("avro", data), AS_JSON)

    def test_json_schema(self):
        ours = self.write("json", "json", AS_JSON)
        reader = JSONDeserializer(None, schema_registry_client=self.client, conf=BY_TOPIC)
        self.assertEqual(reader(ours, value_of("json")), AS_JSON)
        schema = {"$schema": "http://json-schema.org/draft-07/schema#", "title": "Order", "type": "object"}
        writer = JSONSerializer(json.dumps(schema), self.client, conf=BY_TOPIC)
        self.assertEqual(self.read("json", writer({"more": [1], **AS_JSON}, value_of("their-json"))), AS_JSON)

    def test_protobuf(self):
        item = invoice_pb2.Invoice.Item(product="té", price={"cents": -5}, counts={"a": 1, "b": 2})
        for form, message, place in (
            ("item", item, b"\4\2\0"),
            ("receipt", invoice_pb2.Receipt(id="r1"), b"\0"),
        ):
            as_json = json_format.MessageToDict(message)
            ours = self.write(form, form, as_json)
            self.assertEqual(ours[5:], place + message.SerializeToString(deterministic=True))
            self.assertEqual(ProtobufDeserializer(type(message), BY_TOPIC)(ours, value_of(form)), message)
            registered = self.client.get_latest_version(form + "-value")
            self.assertEqual(registered.schema_id, int.from_bytes(ours[1:5]))
            self.assertIn("message Invoice", registered.schema.schema_str)
            self.assertIn("message Money", self.client.get_latest_version("money.proto").schema.schema_str)

    def test_protobuf_from_confluent(self):
        item = invoice_pb2.Invoice.Item(product="té", price={"cents": -5}, counts={"a": 1})
        writer = ProtobufSerializer(type(item), self.client, BY_TOPIC)
        self.assertEqual(self.read("item", writer(item, value_of("items"))), json_format.MessageToDict(item))
