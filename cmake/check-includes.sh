#!/usr/bin/env bash
# Takes a compile command, but only looks for the source's headers, and leaves an empty object.
#
# usage: cmake/check-includes.sh COMPILER OPTION... -o OBJECT -c SOURCE
set -euo pipefail

"$@" -E
"$1" -x assembler -Wa,--noexecstack -o "${*: -3:1}" -c /dev/null
