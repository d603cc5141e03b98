"""Help, mistakes, completion and `new`. tests/package/ builds what `new` writes."""

import re

import rig


class Frame(rig.CommandTest):
    def offers(self, *words):
        return [line.split("\t")[0] for line in self.millrace("complete", *words).splitlines()]

    def test_every_command_has_help(self):
        paths = [[name] for name in self.offers("")]
        for path in paths:
            shown = self.millrace(*path, "--help")
            self.assertIn(" ".join(["millrace", *path]), shown)
            if "Subcommands:" in shown:
                paths += [[*path, name] for name in self.offers(*path, "")]
        self.assertIn(["topic", "list"], paths)

    def test_mistakes(self):
        self.assertIn("did you mean 'consume'", self.millrace("consum", code=2))
        self.assertIn("--last: '-1' is not a whole number", self.consume("--last=-1", code=2))
        self.assertIn("address is required", self.produce("a", "--require-broker", code=2))
        self.assertNotIn("secret", self.consume("--basic-auth-userinfo", "me:secret", code=2))

    def test_completion_follows_the_tree(self):
        self.millrace("topic", "create", "orders", "other", "--data-dir", "elsewhere")
        self.assertEqual(self.offers("topic", "de"), ["describe", "delete"])
        self.assertEqual(self.offers("comp"), ["completion"])
        self.assertEqual(self.offers("consume", "t", "--fol"), ["--follow"])
        self.assertEqual(self.offers("consume", "t", "-V", "fl"), ["float32", "float64"])
        self.assertEqual(self.offers("consume", "--log-level", "w"), ["warning"])
        self.assertEqual(self.offers("consume", "--data-dir=elsewhere", "or"), ["orders"])
        self.assertEqual(self.offers("produce", "-s", ":", "t", ""), [":files"])

    def test_bash_completes(self):
        script = """source <(millrace completion bash)
                    COMP_LINE='millrace topic cr' COMP_POINT=17
                    _millrace millrace; echo "${COMPREPLY[@]}" """
        self.assertEqual(self.call("bash", "-c", script), "create\n")

    def test_new_never_overwrites_and_takes_plain_names(self):
        self.millrace("new", "deep/shop/")
        files = {file.name: file.read_text() for file in (self.folder / "deep/shop").iterdir()}
        self.assertIn('topology{"shop"}', files["topology.cpp"])
        self.assertIsNone(re.search("@[A-Z]+@", "".join(files.values())))
        self.assertIn("exists", self.millrace("new", "deep/shop", code=2))
        for name in ('a"b', "my app", "test"):
            self.millrace("new", name, code=2)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["deep"])
