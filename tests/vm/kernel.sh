# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2154 # cache.sh and run set the variables
# Guest kernels. Each is a directory of: vmlinuz; modules/, to load in order at
# boot; build/, to compile modules against; and suite, whose compiler that takes.

shopt -s extglob

# kernel NAME ARCH: prints the kernel's directory.
kernel() {
	local name=$1 arch=$2 version=${1%-@(rt|16k)} flavour origin
	flavour=-$(debian_arch "$arch")
	[[ $name != *-rt ]] || flavour=-rt$flavour
	[[ $name != *-16k ]] || flavour+=-16k
	[[ $name != *-16k || ($arch == aarch64 && $version != @(5.10|6.1)) ]] ||
		die "Debian has 16 KiB pages only on aarch64, from 6.12"
	case $version in
	5.10) origin=(bullseye "$flavour") ;;
	6.1) origin=(bookworm "$flavour") ;;
	6.12)
		origin=(bookworm "-6.12$flavour")
		[[ $host_suite == bookworm && $name != *-16k ]] || origin=(trixie "$flavour")
		;;
	7 | 7.x) origin=(trixie "$flavour" -backports) ;;
	6.1[3-9] | 7.[0-9]) origin=(trixie "$flavour" -backports "$version") ;;
	esac
	if [[ $name == debug ]]; then
		cached "linux-debug-$arch" debug_kernel_recipe "$arch" "$(kernel_source)" \
			"$(grep -h ^CONFIG "$vm/debug.config" "$vm/debug-$arch.config")"
	elif [[ -v origin ]]; then
		cached "linux-${name/#7.x/7}-$arch" debian_kernel_recipe "$arch" "${origin[@]}"
	else
		die "no kernel '$name': see 'tests/vm/run --help'"
	fi
}

kernel_arch() {
	echo "${1/aarch64/arm64}"
}

kernel_source() {
	cached linux-source kernel_source_recipe
}

kernel_source_recipe() {
	local package
	package=$(depends "$host_suite" "$host_arch" ^linux-source- linux-source)
	unpack "$host_suite" "$host_arch" deb "$package"
	tar -x -f deb/usr/src/linux-source-*.tar.xz --strip-components=1 \
		--exclude='*/drivers/gpu/drm/amd/include' --exclude='*/arch/*/boot/dts/*/*.dts*'
	rm -r deb
}

debug_kernel_recipe() {
	local arch=$1 source=$2 config=$3 image=bzImage make
	make=(make -C "$source" O="$PWD/build" ARCH="$(kernel_arch "$arch")"
		CROSS_COMPILE="$arch-linux-gnu-")
	[[ $arch == x86_64 ]] || image=Image
	echo "$config" >wanted.config
	"${make[@]}" KCONFIG_ALLCONFIG="$PWD/wanted.config" allnoconfig
	if grep -v '=n$' wanted.config | grep -vxF -f build/.config; then
		die "the kernel did not accept the options above"
	fi
	"${make[@]}" -j"${JOBS:-$(nproc)}" "$image" modules
	cp "build/arch/$(kernel_arch "$arch")/boot/$image" vmlinuz
	find build -maxdepth 1 \( -name '.tmp_vmlinux*' -o -name vmlinux.o \) -delete
	mkdir modules
	echo "$host_suite" >suite
}

# newest_of_series SUITE ARCH FLAVOUR SERIES: prints a suffix for linux-image and linux-headers.
# Backports keeps old images for longer than the headers that a module needs.
newest_of_series() {
	local suffixes
	suffixes=$(in_suite "$1" "$2" apt-cache pkgnames linux-headers- |
		sed -nE "s/^linux-headers(-[0-9.]+\+deb[0-9.]+$3)\$/\1/p" | sort -V)
	grep -F -- "-$4." <<<"$suffixes" | tail -n 1 | grep . ||
		die "Debian has no headers for Linux $4, only for" \
			"$(grep -oE '^-[0-9]+\.[0-9]+' <<<"$suffixes" | tr -d - | uniq | xargs)"
}

# debian_kernel_recipe ARCH SUITE FLAVOUR [POCKET [SERIES]]
debian_kernel_recipe() {
	local arch=$1 suite=$2 meta=$3 packages
	[[ ! ${5-} ]] || meta=$(newest_of_series "$suite" "$arch" "$3" "$5")
	packages=$(depends "$suite" "$arch" '^linux-[a-z]+-[0-9]' --recurse \
		${4:+-t "$suite$4"} "linux-image$meta" "linux-headers$meta" |
		grep -v -- -unsigned | sort -u)
	[[ ! ${5-} ]] || packages+=$'\n'linux-headers$meta
	# shellcheck disable=SC2046 # lists
	{
		unpack "$suite" "$arch" deb $(grep -v kbuild <<<"$packages")
		unpack "$suite" "$host_arch" deb $(grep kbuild <<<"$packages")
	}
	find deb/ -type f -name 'vmlinuz*' -exec cp {} vmlinuz \;
	[[ $arch != x86_64 ]] || decompress vmlinuz
	boot_modules deb
	rm -rf deb/boot deb/usr/lib/modules
	ln -s deb/usr/src/linux-headers-*-"$(debian_arch "$arch")"* build
	sed -i "s|/usr/src/|$PWD/deb&|" build/Makefile
	echo "$suite" >suite
}

# QEMU boots the ELF file in a bzImage too, which saves emulating the decompressor.
decompress() {
	local sectors offset length
	sectors=$(od -An -tu1 -j $((0x1f1)) -N 1 "$1")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N 8 "$1")
	# The last four bytes are the uncompressed size.
	dd if="$1" iflag=skip_bytes,count_bytes bs=1M status=none \
		skip=$(((sectors + 1) * 512 + offset)) count=$((length - 4)) | zstd -dc >"$1.elf"
	mv "$1.elf" "$1"
}

# Fills modules/ with what a guest needs of the kernel unpacked in $1.
boot_modules() {
	local release module number=10
	release=$(ls "$1/lib/modules")
	depmod -b "$1" "$release"
	mkdir modules
	modprobe -C /dev/null -d "$PWD/$1" -S "$release" --show-depends -a virtio_pci \
		virtio_blk virtio_console 9pnet_virtio 9p ext4 overlay |
		awk '$1 == "insmod" && !seen[$2]++ { print $2 }' >modules.list
	while read -r module; do
		xz -dcf "$module" >"modules/$number-$(basename "$module" .xz)"
		number=$((number + 1))
	done <modules.list
}

# module_make KERNEL_DIR ARCH ARG...: runs make with a compiler fit for that kernel.
module_make() {
	local dir=$1 arch=$2 tools=() compiler
	if [[ $(<"$dir/suite") == trixie && $host_suite != trixie ]]; then
		compiler=$(toolchain trixie "gcc-${arch/_/-}-linux-gnu" binutils make pahole)
		tools=("$vm/with-toolchain" "$compiler")
	fi
	"${tools[@]}" make KDIR="$dir/build" ARCH="$(kernel_arch "$arch")" \
		CROSS_COMPILE="$arch-linux-gnu-" CC="$arch-linux-gnu-gcc" \
		CONFIG_DEBUG_INFO_BTF_MODULES= "${@:3}"
}
