#!/usr/bin/env bash
# on-nodes.sh LETTERS COMMAND...: a job on this machine with a PE for each message, which names its node.
# shellcheck disable=SC2016 # for each PE's own shell
exec scree-run -n "${#1}" bash -c 'SCREE_NODE=${0:SCREE_PE:1} exec "$@"' "$@"
