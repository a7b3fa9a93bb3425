# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # the caller sets $pid

# Stops $pid, and waits until each of its threads has stopped.
stop_threads() {
	kill -STOP "$pid"
	while grep -hs '^State:' /proc/"$pid"/task/*/status | grep -qv stopped; do sleep 0.1; done
}
