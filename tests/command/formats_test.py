"""Each format's bytes, both ways. tests/formats/command_test.py has the registry's, against other clients."""

import json

import rig

TREE = {
    "type": "record",
    "name": "Tree",
    "fields": [
        {"name": "next", "type": ["null", "Tree"], "default": None},
        {"name": "nulls", "type": {"type": "array", "items": "null"}, "default": []},
    ],
}


class Formats(rig.CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "tree.avsc").write_text("\ufeff" + json.dumps(TREE, indent=1), newline="\r\n")
        self.invoice = rig.ROOT / "tests/formats/peer/invoice.proto"

    def test_text_and_bytes(self):
        for form, text, digits in [
            ("int8", "-1", "ff"),
            ("int64", "258", "0000000000000102"),
            ("float32", "1.5", "3fc00000"),
            ("base64", "AP8=", "00ff"),
            ("json", "[1.50]", "5b312e35305d"),
            ("string@1s", "a@b@1-1001", "6140620000000000000001"),
            ("int8@session", "7@1-2", "0700000000000000020000000000000001"),
            ("avro:tree.avsc", '{"next":{"next":null,"nulls":[]},"nulls":[null]}', "0200000200"),
            (f"protobuf:{self.invoice}", '{"id":"a"}', "0a0161"),
        ]:
            with self.subTest(form):
                self.produce(text, "-V", form, "-p", "0")
                self.assertEqual(self.consume("-l", "1", "-V", "hex"), digits + "\n")
                self.assertEqual(self.consume("-l", "1", "-V", form), text + "\n")

    def test_bad_text(self):
        for form, text, cause in [
            ("int8", "128", "not a number of type int8"),
            ("hex", "abc", "hexadecimal"),
            ("json", "{", "not JSON"),
            ("string@1s", "a@0-5", "not 1000 ms long"),
            ("avro:tree.avsc", '{"next":{"nxt":null}}', "'next.nxt' is not in the schema"),
            (f"protobuf:{self.invoice}", '{"di":"a"}', "not a shop.Receipt"),
        ]:
            with self.subTest(form):
                self.assertIn(cause, self.produce(text, "-V", form, code=1))
        self.assertIn("no format 'long'", self.produce("1", "-V", "long", code=2))
        self.assertIn("no subject", self.produce("1", "-V", "registry", code=2))

    def test_bad_bytes(self):
        for form, digits, cause in [
            ("avro:tree.avsc", "02" * 5000, "nested"),
            ("avro:tree.avsc", "00feffffffffffffff7f", "far more items"),
            ("avro:tree.avsc", "04", "branch"),
            ("registry", "0000000063", "id 99"),
            ("registry", "7b7d", "no schema id"),
            ("string", "ff", "not UTF-8"),
        ]:
            with self.subTest(cause):
                self.produce(digits, "-V", "hex", "-p", "0")
                self.assertIn(cause, self.consume("-l", "1", "-V", form, "--json", code=1))

    def test_the_local_registry_keeps_imports_and_the_latest_schema(self):
        item = {"product": "tea", "price": {"cents": "5"}, "counts": {}}
        self.produce("{}", "-V", "registry:tree.avsc", "-p", "0")
        self.produce(json.dumps(item), "-V", f"registry:{self.invoice}#Invoice.Item", "-p", "0")
        self.produce('{"id":"a"}', "-V", "registry", "-p", "0")
        values = [record["value"] for record in self.records("-V", "registry")]
        self.assertEqual(values, [{"next": None, "nulls": []}, item, {"id": "a"}])
