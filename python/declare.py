"""Usage: declare.py HEADER OUTPUT.c DEPFILE COMPILER [ARGUMENT]...

Writes the source of clpool._native. Its declarations are read from HEADER and from the clpool
headers that it includes, so no struct or prototype is written twice.
"""

import re
import subprocess
import sys
from pathlib import Path

import cffi

# cffi asks the compiler what these are.
OPENCL_TYPES = """
typedef int... cl_int; typedef int... cl_uint; typedef int... cl_ulong;
typedef int... cl_mem_flags; typedef int... cl_map_flags;
typedef ... *cl_context; typedef ... *cl_device_id; typedef ... *cl_command_queue;
typedef ... *cl_mem; typedef ... *cl_event; typedef ... *cl_program; typedef ... *cl_kernel;
static const cl_mem_flags CLP_MEM_LOOSE_SIZE;
void free(void *);
"""


def declarations(preprocessed: str) -> str:
    """What came from our own headers, without what cffi cannot read."""
    parts = re.split(r'^# \d+ "(.*)".*$', preprocessed, flags=re.MULTILINE)
    ours = re.compile(r"(\binclude[/\\]+clpool[/\\]+[\w/\\]+|\blender)\.h$")
    text = "".join(body for path, body in zip(parts[1::2], parts[2::2]) if ours.search(path))
    text = re.sub(r'__attribute__\(\(visibility\("default"\)\)\)|__extension__', "", text)
    return re.sub(r"^static inline .*?^}", "", text, flags=re.MULTILINE | re.DOTALL)


def main(header: str, output: str, depfile: str, *compiler: str) -> None:
    command = [*compiler, "-E", header, "-MD", "-MF", depfile, "-MT", output]
    preprocessed = subprocess.run(command, stdout=subprocess.PIPE, check=True, text=True).stdout
    builder = cffi.FFI()
    builder.cdef(OPENCL_TYPES + declarations(preprocessed))
    builder.set_source("clpool._native", f'#include "{Path(header).name}"')
    builder.emit_c_code(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
