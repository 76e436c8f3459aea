"""Usage: embed.py include/clpool/access.h OUTPUT.c DEPFILE

Writes the device's side of that header, with what it includes, as one C array.
"""

import re
import sys
from pathlib import Path

INCLUDE = re.compile(r"#include <(clpool/.*)>")
HOST_ONLY = "clpool/access/host.h"


def flatten(root: Path, name: str, read: set[Path]) -> str:
    """The text of a header, marked so that the compiler's messages name the real file and line."""
    read.add(root / name)
    lines = [f'#line 1 "{name}"']
    for number, line in enumerate((root / name).read_text("utf-8").splitlines(), 1):
        include = INCLUDE.fullmatch(line)
        if not include:
            lines.append(line)
        elif include[1] == HOST_ONLY:
            lines.append("")
        else:
            lines += [flatten(root, include[1], read), f'#line {number + 1} "{name}"']
    return "\n".join(lines)


def make_word(path: Path) -> str:
    return str(path).replace(" ", "\\ ")


def main() -> None:
    header, output, depfile = (Path(argument) for argument in sys.argv[1:])
    read: set[Path] = set()
    text = flatten(header.parents[1], f"clpool/{header.name}", read) + "\n\0"
    # Numbers, because C promises string literals of only 4095 characters.
    rows = (",".join(map(str, row)) for row in text.encode("ascii").splitlines(keepends=True))
    body = ",\n".join(rows)
    output.write_text(
        f'#include "program/source.h"\n\nconst char clp_access_header[] = {{\n{body}}};\n'
    )
    depfile.write_text(f"{make_word(output)}: {' '.join(map(make_word, sorted(read)))}\n")


if __name__ == "__main__":
    main()
