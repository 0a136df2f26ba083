# shellcheck shell=bash
# What the rdma scripts share. It takes the build folder from $1, and exits 77 if the machine has no RDMA device.
build=$(realpath "$1")
export PATH=$build/bin:$PATH SCREE_BACKEND=cpu GTEST_BRIEF=1 UCX_NET_DEVICES=all

if [ -z "$(ls /sys/class/infiniband 2> /dev/null)" ]; then
  echo "skipped: there is no RDMA device"
  exit 77
fi

# Without self and shared memory, all of UCX's traffic goes through the device. ud_verbs carries its handshake, and its
# default pools take seconds to fill in an emulated machine.
export UCX_TLS=rc_verbs,ud_verbs
export UCX_UD_VERBS_RX_QUEUE_LEN=128 UCX_UD_VERBS_RX_BUFS_GROW=160 UCX_UD_VERBS_TX_BUFS_GROW=64

# expect STATUS WORDS COMMAND... leaves what the command printed in $output.
expect() {
  local status=0
  output=$(timeout 200 "${@:3}" 2>&1) || status=$?
  if [ "$status" -ne "$1" ] || [[ $output != *"$2"* ]]; then
    printf 'FAILED: %s\nexpected status %s and "%s", got %s and:\n%s\n' "${*:3}" "$1" "$2" "$status" "$output"
    exit 1
  fi
  echo "ok at $SECONDS s: ${*:3}"
}

gups=(scree-gups --log2-size 14 --json)
checksum=$("${gups[@]}" | grep -o '"checksum": *"[0-9]*"')

# expect_transport_works NAME runs the conformance suite and two apps.
expect_transport_works() {
  local suite=("$build/tests/unit_tests" --gtest_filter="*/$1_*") listed
  # Every test that is listed must pass, so a skip fails. So does an empty list.
  listed=$("${suite[@]}" --gtest_list_tests | grep -c '^  ')
  expect 0 "PASSED  ] $listed tests" "${suite[@]}"
  for pes in 1 2 3; do
    expect 0 "$checksum" env "SCREE_TRANSPORT=$1" "SCREE_LOOPBACK=$((pes == 1))" scree-run -n "$pes" "${gups[@]}"
  done
  expect 0 "\"$1\"" env "SCREE_TRANSPORT=$1" scree-run -n 3 scree-graph sssp --generate kronecker:8 --verify --json
}

# counted NAME prints a Soft-RoCE counter of each device, a line each.
counted() { cat /sys/class/infiniband/rxe*/ports/1/hw_counters/"$1"; }
