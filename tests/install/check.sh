# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034 # callers read $failed

failed=0

# check TITLE COMMAND...: one TAP test, which ends at its first failing command.
check() {
	local output status
	set +e
	output=$(
		exec 2>&1
		set -ex
		"${@:2}"
	)
	status=$?
	set -e
	if ((status == 0)); then
		echo "ok - $1"
	else
		tail -n 40 <<<"$output" | sed 's/^/# /'
		echo "not ok - $1"
		failed=1
	fi
}
