"""No other user can open a file of the state, the embedded log or a pipeline."""

import os
import stat

from node_fixture import MILLRACE, run_program
from rig import Case, Node

OTHERS_MASK = stat.S_IRWXG | stat.S_IRWXO


def list_exposed_files(directory):
    """Returns the files that have group or other permissions, as do all their parents below `directory`."""
    exposed = []
    for path in directory.iterdir():
        if path.stat().st_mode & OTHERS_MASK:
            exposed += list_exposed_files(path) if path.is_dir() else [path]
    return exposed


def expose_files(directory):
    for path in directory.rglob("*"):
        path.chmod(0o777 if path.is_dir() else 0o666)


class PrivateFiles(Case):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0))
        self.data_directory = self.folder / "data"
        self.data_directory.mkdir()

    def assert_private(self, *expected_patterns):
        for pattern in expected_patterns:
            self.assertTrue(list(self.data_directory.rglob(pattern)), pattern)
        self.assertEqual(list_exposed_files(self.data_directory), [])
        # The user chose this directory and may share it, so it keeps its mode.
        self.assertEqual(stat.S_IMODE(self.data_directory.stat().st_mode), 0o777)

    def check_node_files(self, *flags):
        # A killed node leaves SQLite's side files, so the second start finds every file exposed.
        for name in "first", "second":
            node = Node(self.folder, name, ["--data-dir", self.data_directory, *flags], {})
            try:
                node.wait_until_ready()
                self.assert_private("log.sqlite-wal", "log.sqlite-shm", "rocksdb/CURRENT")
            finally:
                node.stop()
            expose_files(self.data_directory)

    def test_the_default_state_directory_and_the_log(self):
        self.check_node_files()

    def test_an_existing_state_directory(self):
        (self.data_directory / "volume/shop").mkdir(parents=True)
        self.check_node_files("--state-dir", self.data_directory / "volume")

    def test_the_schema_registry(self):
        schema = self.folder / "value.avsc"
        schema.write_text('"long"')
        flags = ["--data-dir", self.data_directory]
        run_program(MILLRACE, "topic", "create", "numbers", *flags)
        for _ in range(2):
            run_program(
                MILLRACE, "produce", "numbers", "--value-format", f"registry:{schema}", *flags, input="1\n"
            )
            self.assert_private("schemas.sqlite")
            expose_files(self.data_directory)

    def test_a_pipelines_directory(self):
        def run_stream_command(*arguments):
            return run_program(MILLRACE, "stream", *arguments, "--data-dir", self.data_directory)

        run_stream_command("create", "printer", ":lines > log")
        self.addCleanup(run_stream_command, "destroy", "printer")
        for _ in range(2):
            run_stream_command("deploy", "printer")
            run_stream_command("undeploy", "printer")
            self.assert_private("logs/deployer.log")
            expose_files(self.data_directory)
