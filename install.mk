# SPDX-License-Identifier: GPL-2.0
# Installation and packages. With DESTDIR, files are copied and DKMS is not run.

VERSION := $(shell sed -n 's/^PACKAGE_VERSION="\(.*\)"/\1/p' dkms.conf)
PREFIX ?= /usr/local
UNIT_DIR ?= $(PREFIX)/lib/systemd/system

prefix := $(DESTDIR)$(PREFIX)
# DKMS looks nowhere else, whatever the prefix.
dkms_source := $(DESTDIR)/usr/src/jstack-$(VERSION)
dkms_files = dkms.conf Kbuild $(shell find module uapi -name '*.[ch]')

.PHONY: install install-kjstack install-dkms uninstall uninstall-kjstack uninstall-dkms deb
install: install-kjstack install-dkms
uninstall: uninstall-kjstack uninstall-dkms

install-kjstack: $(O)/kjstack
	install -D -m 755 $(O)/kjstack $(prefix)/bin/kjstack
	install -D -m 644 docs/kjstack.1 $(prefix)/share/man/man1/kjstack.1
	install -D -m 644 uapi/jstack.h $(prefix)/include/linux/jstack.h
	install -D -m 755 contrib/kjstack-upload $(prefix)/bin/kjstack-pyroscope
	ln -sf kjstack-pyroscope $(prefix)/bin/kjstack-otlp
	install -D -m 644 -t $(prefix)/share/doc/jstack docs/*.md
	sed 's|/usr/bin/|$(PREFIX)/bin/|; s|/usr/share/|$(PREFIX)/share/|' contrib/kjstack.service | \
		install -D -m 644 /dev/stdin $(DESTDIR)$(UNIT_DIR)/kjstack.service

uninstall-kjstack:
	rm -rf $(addprefix $(prefix)/,bin/kjstack bin/kjstack-pyroscope bin/kjstack-otlp \
		share/man/man1/kjstack.1 include/linux/jstack.h share/doc/jstack) \
		$(DESTDIR)$(UNIT_DIR)/kjstack.service

# DKMS would keep what it has built from an earlier copy, so that goes first.
install-dkms: uninstall-dkms $(if $(DESTDIR),,have-dkms $(KDIR)/Makefile)
	$(Q)for file in $(dkms_files); do \
		install -D -m 644 $$file $(dkms_source)/$$file || exit; done
	$(if $(DESTDIR),,dkms install jstack/$(VERSION) -k $(KVER))

uninstall-dkms:
	$(if $(DESTDIR),,$(if $(wildcard /var/lib/dkms/jstack/$(VERSION)), \
		dkms remove jstack/$(VERSION) --all))
	rm -rf $(dkms_source)

.PHONY: have-dkms
have-dkms:
	@command -v dkms >/dev/null || { \
		echo "The module is installed through DKMS: as root, apt install dkms" >&2; false; }

# dpkg-buildpackage writes in the source tree and beside it, so it gets a copy.
deb:
	@test "$$(dpkg-parsechangelog -S Version)" = $(VERSION) || { \
		echo "debian/changelog and dkms.conf disagree about the version" >&2; false; }
	$(Q)rm -rf $(O)/deb
	$(Q)mkdir -p $(O)/deb/jstack
	$(Q)cp -r $(wildcard Kbuild LICENSE Makefile README.md *.conf *.mk contrib debian docs \
		module tests uapi userspace) $(O)/deb/jstack
	$(Q)cd $(O)/deb/jstack && env -u MAKEFLAGS -u O dpkg-buildpackage -b -us -uc
	@ls $(O)/deb/*.deb
