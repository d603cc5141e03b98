"""Installs conda-forge's librdkafka, without its dependencies, into the folder given as the only argument."""

import asyncio
import sys
import tempfile
from pathlib import Path

from rattler import Gateway, Subdir, install

PACKAGE = "librdkafka 2.14.*"


async def install_into(folder: Path, downloads: Path) -> None:
    channels = await Gateway(downloads).query(["conda-forge"], [Subdir.current()], [PACKAGE], recursive=False)
    builds = [build for channel in channels for build in channel]
    if not builds:
        sys.exit(f"conda-forge has no {PACKAGE} for {Subdir.current()}")
    newest = max(builds, key=lambda build: (build.version, build.build_number))
    await install([newest], folder, cache_dir=downloads, show_progress=False)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(install_into(Path(sys.argv[1]), Path(scratch)))
