#!/usr/bin/env bash
# The library exports its API and little else: exports.sh LIBRARY
set -euo pipefail
symbols=$(nm -DC --defined-only "$1" | cut -d ' ' -f 3-)
count=$(wc -l <<< "$symbols")
echo "$count symbols"
grep -q '^scree::Runtime::barrier()$' <<< "$symbols"
[ "$count" -le 400 ]
! grep -vE '^(typeinfo (name )?for )?scree::' <<< "$symbols"
