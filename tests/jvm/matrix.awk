# SPDX-License-Identifier: GPL-2.0
# Judges one cell of tests/jvm/matrix: prints a line of TAP, and adds a row to the table.

function percent(part, whole) { return whole ? 100 * part / whole : 0 }
function require(met, fault) { if (!met) faults = faults (faults ? ", " : "") fault }

function read_profile(file) {
	while ((getline <file) > 0) {
		samples += $NF
		if (/;(Load\.drive|Sql\.serve|Shop\$Servlet\.service|clojure\/main\$script_opt)|main\/JavaCompiler\.compile/)
			at_work += $NF
		if (/(^|;)\[broken:starting\][; ]/)
			starting += $NF
		else if (/(^|;)\[(broken:[a-z_]+|truncated)\][; ]/)
			broken += $NF
	}
}

function read_log(file) {
	while ((getline <file) > 0)
		if (match($0, /[0-9]+ with an unnamed frame/))
			unnamed = substr($0, RSTART) + 0
}

function read_edges(file) {
	while ((getline <file) > 0)
		if ($1 == "./" program ".collapsed") {
			checked = $2
			unverifiable = $3
			wrong = $4
		}
}

function read_flags(file,    flags) {
	getline flags <file
	sub(/-XX:\+UnlockExperimentalVMOptions /, "", flags)
	sub(/-XX:\+TieredCompilation/, "tiered", flags)
	sub(/-XX:-TieredCompilation/, "C2", flags)
	sub(/-XX:TieredStopAtLevel=1/, "C1", flags)
	sub(/-Xshare:on/, "CDS", flags)
	gsub(/-XX:\+Use|-Xshare:off /, "", flags)
	return flags
}

BEGIN {
	cell = dir "/" program
	read_profile(cell ".collapsed")
	read_log(cell ".log")
	read_edges(dir "/edges")
	flags = read_flags(cell ".flags")
	getline status <(cell ".status")
	broken = percent(broken, samples - starting)
	starting = percent(starting, samples)
	unnamed = percent(unnamed, samples)

	require(status == "0", "did not run")
	require(at_work, "ended while warming up")
	# With fewer, one stack in a thousand cannot be seen.
	require(samples >= 1000, "too few samples")
	require(broken <= (jdk ~ /^(17|21|25)$/ ? 0.1 : 0.5), "broken")
	# The limit is 1% of a 20 s run, and a shorter one takes as long to start.
	require(starting * (seconds < 20 ? seconds / 20 : 1) < 1, "starting")
	require(unnamed <= 0.1, "unnamed")
	require(checked > 0, "no edge checked")
	require(!wrong, "false edges")

	printf "%sok - JDK %d on %s: %s%s\n", faults ? "not " : "", jdk, arch, program,
	       faults ? ": " faults : ""
	printf "| %d | %s | %s | %s | %d | %.3f%% | %.2f%% | %.3f%% | %d | %d | %d | %s |\n",
	       jdk, arch, program, flags, samples, broken, starting, unnamed, checked,
	       unverifiable, wrong, faults ? "**" faults "**" : "ok" >>table
}
