"""Usage: exports.py OUTPUT DEPFILE HEADER_FOLDER

Writes the module definition of the Windows DLL, which exports what the headers mark with CLP_API.
"""

import re
import sys
from pathlib import Path

output, depfile, folder = map(Path, sys.argv[1:])
headers = sorted(set(folder.glob("*.h")) - {folder / "jemalloc.h"})  # a library of its own
text = "".join(header.read_text(encoding="utf-8") for header in headers)
names = re.findall(r"^CLP_API [^(]*\b(clp_\w+)\(", text, re.MULTILINE)
output.write_text("\n".join(["EXPORTS", *names, ""]), encoding="utf-8")
paths = [path.as_posix().replace(" ", "\\ ") for path in (output, *headers)]
depfile.write_text(f"{paths[0]}: {' '.join(paths[1:])}\n", encoding="utf-8")
