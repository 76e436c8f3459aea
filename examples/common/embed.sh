#!/bin/sh
# Usage: embed.sh KERNEL.cl
# Prints a C file that holds the kernel as `kernel_source`, so that an example runs from anywhere.
set -eu
bytes=$(od -An -v -tx1 "$1")
echo 'const char kernel_source[] = ""'
echo "$bytes" | sed 's/ /\\x/g; s/.*/    "&"/'
echo '    ;'
