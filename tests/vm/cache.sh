# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The cache, and Debian packages of any suite and architecture, without root.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/jstack
host_arch=$(uname -m)
host_suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
PATH=$PATH:/usr/sbin:/sbin

die() {
	echo "tests/vm: $*" >&2
	exit 125
}

debian_arch() {
	case $1 in
	aarch64) echo arm64 ;;
	x86_64) echo amd64 ;;
	esac
}

# cached NAME RECIPE ARG...: prints a directory that RECIPE has filled.
# RECIPE runs in it, once for each text of RECIPE and each list of arguments.
cached() {
	local name=$1 dir
	shift
	dir=$cache/$name-$({ declare -f "$1" && echo "$host_suite" "${@//$cache/}"; } |
		sha256sum | cut -c -8)
	mkdir -p "$cache"
	[[ -e $dir/.done ]] || (
		flock 9
		[[ ! -e $dir/.done ]] || exit 0
		echo "tests/vm: preparing $name (log: $dir.log)" >&2
		rm -rf "$dir"
		mkdir "$dir"
		cd "$dir" || exit
		exec 8>&2 >"$dir.log" 2>&1
		trap '[[ -e .done ]] || tail -n 20 "$dir.log" >&8' EXIT
		set -e
		"$@"
		touch .done
	) 9>"$dir.lock"
	[[ -e $dir/.done ]] || die "could not prepare $name"
	echo "$dir"
}

# mirror LABEL: where the host's apt gets the archive with that label.
mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p
}

apt_sources() {
	local suite=$1 main security
	local deb="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
	main=$(mirror Debian)
	security=$(mirror Debian-Security)
	[[ $main ]] || die "apt knows no Debian mirror: run 'apt-get update' on Debian 12 or 13"
	echo "$deb $main $suite main"
	[[ $suite == sid || $suite == bullseye || ! $security ]] ||
		echo "$deb $security $suite-security main"
	[[ $suite != trixie ]] || echo "$deb $main $suite-backports main"
}

# in_suite SUITE ARCH COMMAND...: runs an apt command as if on an empty system.
in_suite() (
	local suite=$1 arch dir
	arch=$(debian_arch "$2")
	dir=$cache/apt/$suite-$arch
	mkdir -p "$dir"/{lists,archives}/partial
	exec 9>"$dir/lock"
	flock 9
	apt_sources "$suite" >"$dir/sources.list"
	cat >"$dir/apt.conf" <<-EOF
		#clear APT::Architectures;
		#clear APT::Update;
		#clear APT::Default-Release;
		APT { Architecture "$arch"; Architectures { "$arch"; }; Install-Recommends false; };
		APT::Sandbox::User "$(id -un)";
		Acquire { Languages none; Retries 3; GzipIndexes false; };
		Dir { Cache "$dir"; State "$dir"; State::status "/dev/null"; };
		Dir::Cache::pkgcache "pkgcache.bin";
		Dir::Etc { SourceList "$dir/sources.list"; SourceParts /dev/null; };
		Debug::NoLocking true;
	EOF
	if [[ ! $(find "$dir" -maxdepth 1 -name updated -mmin -720) ]]; then
		apt-get -c "$dir/apt.conf" -q --error-on=any update >&2 || exit
		touch "$dir/updated"
	fi
	"$3" -c "$dir/apt.conf" "${@:4}"
)

# depends SUITE ARCH PATTERN PACKAGE...: their direct dependencies that match.
depends() {
	in_suite "$1" "$2" apt-cache depends --important "${@:4}" |
		awk -v pattern="$3" '$1 ~ /Depends:/ && $2 ~ pattern { print $2 }'
}

# closure SUITE ARCH PACKAGE...: the packages, and all that they need.
closure() {
	in_suite "$1" "$2" apt-get --simulate install "${@:3}" |
		awk '$1 == "Inst" { print $2 } { print >"/dev/stderr" }'
}

# unpack SUITE ARCH DIR PACKAGE...: extracts just these into DIR, with /usr merged.
unpack() {
	local dir=$3 debs deb name
	for name in bin sbin lib lib64; do
		mkdir -p "$dir/usr/$name"
		ln -sfn "usr/$name" "$dir/$name"
	done
	debs=$(mktemp -d -p "$PWD")
	(cd "$debs" && in_suite "$1" "$2" apt-get -q download "${@:4}")
	for deb in "$debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" |
			tar -x -C "$dir" --keep-directory-symlink --no-same-owner \
				--exclude=./usr/share/{doc,locale,man}
	done
	rm -r "$debs"
}

# unpack_all SUITE ARCH DIR PACKAGE...: the same, with their dependencies.
unpack_all() {
	local packages
	packages=$(closure "$1" "$2" "${@:4}")
	# shellcheck disable=SC2086 # a list
	unpack "$1" "$2" "$3" $packages
}

# toolchain SUITE PACKAGE...: prints a directory for tests/vm/with-toolchain.
toolchain() {
	cached "toolchain-$1-$2" toolchain_recipe "$@"
}

toolchain_recipe() {
	unpack_all "$1" "$host_arch" . "${@:2}" bash dash coreutils diffutils findutils grep mawk sed
	ln -s mawk usr/bin/awk
}
