"""Usage: embed.py INCLUDE_FOLDER SOURCE OUTPUT.c DEPFILE

Writes the device's side of a header or kernel, with what it includes, as one C array. The array is
named clp_OUTPUT.
"""

import re
import sys
from pathlib import Path

INCLUDE = re.compile(r"#include <(clpool/.*)>")

# For the host only, or else always there already.
LEFT_OUT = {"clpool/access/host.h", "clpool/pool.h", "clpool/access.h"}


def flatten(root: Path, path: Path, read: set[Path]) -> str:
    """The text of a header, marked so that the compiler's messages name the real file and line."""
    read.add(path)
    name = path.relative_to(root).as_posix() if root in path.parents else path.name
    lines = [f'#line 1 "{name}"']
    for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
        include = INCLUDE.fullmatch(line)
        if not include:
            lines.append(line)
        elif include[1] in LEFT_OUT:
            lines.append("")
        else:
            lines += [flatten(root, root / include[1], read), f'#line {number + 1} "{name}"']
    return "\n".join(lines)


def make_word(path: Path) -> str:
    return str(path).replace(" ", "\\ ")


def main() -> None:
    root, source, output, depfile = (Path(argument) for argument in sys.argv[1:])
    read: set[Path] = set()
    text = flatten(root.resolve(), source.resolve(), read) + "\n\0"
    # Numbers, because C promises string literals of only 4095 characters.
    rows = (",".join(map(str, row)) for row in text.encode("ascii").splitlines(keepends=True))
    body = ",\n".join(rows)
    output.write_text(f"const char clp_{output.stem}[] = {{\n{body}}};\n")
    depfile.write_text(f"{make_word(output)}: {' '.join(map(make_word, sorted(read)))}\n")


if __name__ == "__main__":
    main()
