# shellcheck shell=bash disable=SC2154
# Runs the tests of $build. Needs common.sh and build.sh.

# Has Kafka Streams answer the scenarios, unless this oracle has already.
prepare_scenarios() {
  local seeds=1-300 made_by=$root/build/scenarios.checksum oracle
  export MILLRACE_TEST_SCENARIOS=$root/build/scenarios
  oracle=$seeds-$(checksum "$root"/tests/oracle/*.java "$root/scripts/lib/pom.xml")
  if ! grep -qsxF "$oracle" "$made_by"; then
    rm -rf "$MILLRACE_TEST_SCENARIOS"
    mkdir -p "$root/build"
    echo "$oracle" > "$made_by"
  fi
  fill_once "$MILLRACE_TEST_SCENARIOS" \
    "$root/tests/oracle/oracle" generate --seeds "$seeds" --out "$MILLRACE_TEST_SCENARIOS"
}

run_suite() { # [CTEST OPTION...]
  local with_broker=("$root/scripts/kafka" with)
  # A broker takes several seconds to start, so it is left out if no selected test has the label kafka.
  [[ $(ctest --test-dir "$build" "$@" --show-only --label-regex kafka) != *"Total Tests: 0" ]] || with_broker=()
  "${with_broker[@]}" ctest --test-dir "$build" --output-on-failure --no-tests=error --timeout 900 \
    --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}" "$@"
}
