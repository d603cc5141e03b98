"""Checks that the manual's C++ samples are from compiled code, and its links and paths lead somewhere."""

import re
import sys
from pathlib import Path


def squeezed(code):
    return "".join(code.split())


def problems(root):
    sources = [
        squeezed(path.read_text())
        for folder in ("examples", "tests")
        for path in (root / folder).rglob("*.[ch]pp")
    ]
    for page in [root / "README.md", *(root / "docs").rglob("*.md")]:
        text = page.read_text()
        for sample in re.findall(r"```cpp\n(.*?)```", text, re.DOTALL):
            if not any(squeezed(sample) in source for source in sources):
                yield f"{page}: this sample is in no example or test:\n{sample}"
        for path in re.findall(r"`(\w+/[\w/]+\.[ch]pp)`", text):
            if not (root / path).exists() and not (page.parent / path).exists():
                yield f"{page}: there is no file {path}"
        prose = re.sub(r"```.*?```|`[^`]*`", "", text, flags=re.DOTALL)
        for target in re.findall(r"\]\((?!https?:)([^)#]+)[^)]*\)", prose):
            if not (page.parent / target).exists():
                yield f"{page}: the link to {target} leads nowhere"


found = list(problems(Path(sys.argv[1])))
print("\n".join(found))
sys.exit(1 if found else 0)
