"""usage: tidy.py BUILD_DIRECTORY CACHE_DIRECTORY FILE...

Runs clang-tidy on these .cpp files and the headers that they include. Exits with 1 if it finds anything.

The files of each CMake target are concatenated into one translation unit, so that their headers are parsed
and checked once. A unity file's #include lines would not do: some checks look only at the main file. A batch
that has passed is skipped until its text, an included file, its flags, the configuration or the tool
changes.
"""

import bisect
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

CLANG = "clang++-22"
CLANG_TIDY = "clang-tidy-22"
ROOT = Path(__file__).resolve().parents[2]
# readability-duplicate-include forgets the earlier #include lines when a macro is undefined.
FILE_SEPARATOR = "#undef MILLRACE_NEXT_FILE\n"
# The options that only GCC's own run needs, with the number of arguments that follow each.
IGNORED_OPTIONS = {"-c": 1, "-o": 1, "-include": 1, "-fpch-preprocess": 0, "-Werror": 0}


@dataclass(frozen=True)
class Batch:
    name: str
    flags: tuple[str, ...]
    sources: tuple[Path, ...]


def get_clang_flags(command: str) -> tuple[str, ...]:
    flags = []
    arguments = iter(shlex.split(command)[1:])
    for argument in arguments:
        if argument not in IGNORED_OPTIONS:
            flags.append(argument)
        for _ in range(IGNORED_OPTIONS.get(argument, 0)):
            next(arguments)
    return (*flags, "-Wno-unknown-warning-option", "-Wno-unused-command-line-argument")


def get_sources(translation_unit: Path) -> list[Path]:
    """Returns the files that a unity file includes, or else the translation unit itself.

    The paths in a unity file are absolute, or relative to the checkout.
    """
    if translation_unit.parent.name != "Unity":
        return [translation_unit]
    includes = re.findall(r'^#include "(.*)"$', translation_unit.read_text(), re.MULTILINE)
    return [ROOT / include for include in includes]


def make_batches(build_directory: Path, requested: set[Path]) -> Iterator[Batch]:
    """Groups the requested files of unity batches by target. Each other file is a batch of its own."""
    groups: dict[tuple[str, tuple[str, ...]], list[Path]] = defaultdict(list)
    for entry in json.loads((build_directory / "compile_commands.json").read_text()):
        translation_unit = Path(entry["file"])
        for source in requested.intersection(get_sources(translation_unit)):
            is_batched = source != translation_unit
            name = translation_unit.parents[1].stem if is_batched else str(source.relative_to(ROOT))
            groups[name, get_clang_flags(entry["command"])].append(source)
    for (name, flags), sources in groups.items():
        yield Batch(name, flags, tuple(sorted(sources)))


def find_config(source: Path) -> Path:
    return next(path for directory in source.parents if (path := directory / ".clang-tidy").exists())


@cache
def hash_file(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


@cache
def hash_tools() -> bytes:
    version = subprocess.run([CLANG_TIDY, "--version"], capture_output=True, check=True).stdout
    return version + hash_file(Path(__file__)) + hash_file(ROOT / ".clang-tidy")


def get_cache_key(batch: Batch, main_file: Path, flags: list[str]) -> str | None:
    """Returns a hash of all that decides the batch's result, or None if the batch can't be preprocessed."""
    scan = subprocess.run(
        [CLANG, *flags, "-M", "-MT", "batch", main_file], capture_output=True, text=True, check=False
    )
    if scan.returncode != 0:
        return None
    digest = hashlib.sha256(hash_tools() + hash_file(find_config(batch.sources[0])))
    dependencies = shlex.split(scan.stdout.replace("\\\n", " "))[1:]
    # With relative paths, every checkout shares the results.
    digest.update("\0".join([*flags, *dependencies]).replace(str(ROOT), "").encode())
    for dependency in dependencies:
        digest.update(hash_file(Path(dependency)))
    return digest.hexdigest()


def write_main_file(batch: Batch, main_file: Path) -> list[int]:
    """Concatenates the batch's sources, and returns the number of lines that precede each."""
    text = ""
    line_offsets = []
    for source in batch.sources:
        line_offsets.append(text.count("\n"))
        text += source.read_text() + "\n" + FILE_SEPARATOR
    main_file.write_text(text)
    return line_offsets


def restore_locations(output: str, batch: Batch, main_file: Path, line_offsets: list[int]) -> str:
    def to_source_location(match: re.Match[str]) -> str:
        line = int(match[1])
        index = bisect.bisect_left(line_offsets, line) - 1
        return f"{batch.sources[index]}:{line - line_offsets[index]}"

    return re.sub(re.escape(str(main_file)) + r":(\d+)", to_source_location, output)


def check_batch(batch: Batch, work_directory: Path, cache_directory: Path) -> bool:
    """Prints clang-tidy's findings, and returns whether there were none."""
    main_file = work_directory / f"{batch.name.replace('/', '-')}.cpp"
    line_offsets = write_main_file(batch, main_file)
    flags = [*batch.flags, *sorted({f"-iquote{source.parent}" for source in batch.sources})]
    cache_key = get_cache_key(batch, main_file, flags)
    if cache_key and (cache_directory / cache_key).exists():
        return True
    result = subprocess.run(
        [CLANG_TIDY, "--quiet", f"--config-file={find_config(batch.sources[0])}", main_file, "--", *flags],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if result.returncode != 0:
        findings = restore_locations(result.stdout, batch, main_file, line_offsets)
        print(f"clang-tidy failed on {batch.name}:\n{findings}", flush=True)
    elif cache_key:
        (cache_directory / cache_key).touch()
    return result.returncode == 0


def main() -> int:
    build_directory = Path(sys.argv[1]).resolve()
    cache_directory = Path(sys.argv[2])
    requested = {Path(name).resolve() for name in sys.argv[3:]}
    batches = list(make_batches(build_directory, requested))
    unchecked = requested.difference(*(batch.sources for batch in batches))
    for source in sorted(unchecked):
        print(f"{source} is in no CMake target, so clang-tidy has no flags for it", file=sys.stderr)

    work_directory = build_directory / "lint"
    for directory in (work_directory, cache_directory):
        directory.mkdir(parents=True, exist_ok=True)
    batches.sort(key=lambda batch: len(batch.sources), reverse=True)
    check = partial(check_batch, work_directory=work_directory, cache_directory=cache_directory)
    with ThreadPoolExecutor(os.process_cpu_count()) as executor:
        results = list(executor.map(check, batches))
    return 0 if all(results) and not unchecked else 1


if __name__ == "__main__":
    sys.exit(main())
