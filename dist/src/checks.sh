# shellcheck shell=bash
# A very small test runner for the scripts that check packages and deployment files.

work=$(mktemp -d /tmp/pgring-check.XXXXXX)
chmod 755 "$work"
trap 'rm -rf "$work"' EXIT

# Waits up to two minutes for a command to succeed.
eventually() {
  local deadline=$((SECONDS + 120))
  until "$@" 2>/dev/null; do
    ((SECONDS < deadline)) || die "gave up waiting for: $*"
    sleep 0.1
  done
}

# run_checks LABEL: runs every function named check_*, each in a subshell that its first failing command ends.
run_checks() {
  local name passed=0 failed=0 result
  for name in $(compgen -A function check_); do
    set +e
    (
      set -ex
      "$name"
    ) >"$work/check.log" 2>&1
    result=$?
    set -e
    if ((result == 0)); then
      echo "ok    ${name#check_}"
      passed=$((passed + 1))
    else
      echo "FAIL  ${name#check_}"
      tail -n 40 "$work/check.log"
      failed=$((failed + 1))
    fi
  done
  echo "$1: $passed passed, $failed failed"
  ((failed == 0))
}
