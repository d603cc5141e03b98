"""usage: check.py ROOT FOLDER...

Each folder includes only itself and those before it, and no two files define a type of the same name.
No compiler reports the second fault, and the linker then picks one type's members for both.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

NAMESPACE = re.compile(r"namespace ([\w:]*) ?\{(?: *//.*)?$")
TYPE = re.compile(r"(?:struct|class|enum class) (\w+)(?: final)?(?: :.*| \{.*)?$")


def types_in(text):
    """The full names of the types at namespace scope, but for those of unnamed namespaces."""
    scopes = []
    for line in text.splitlines():
        if opened := NAMESPACE.match(line):
            scopes.append(opened[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif (defined := TYPE.match(line)) and all(scopes):
            yield "::".join([*scopes, defined[1]])


def faults(root, folders):
    homes = defaultdict(set)
    for rank, folder in enumerate(folders):
        for path in sorted((root / folder).rglob("*.[ch]pp")):
            text, name = path.read_text(), str(path.relative_to(root))
            for used in re.findall(r'#include "millrace/(\w+)/', text):
                if used not in folders[: rank + 1]:
                    yield f"{name} includes {used}/, which comes after {folder}/"
            for defined in types_in(text):
                homes[defined].add(name)
    if not homes:
        yield f"found no types in {root}"
    for defined, files in homes.items():
        if len(files) > 1:
            yield f"{defined} is defined in {' and '.join(sorted(files))}"


sys.exit("\n".join(faults(Path(sys.argv[1]), sys.argv[2:])) or None)
