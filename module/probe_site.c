// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel reads a probe's page while it holds up every fork() on the host. So
 * the page is read beforehand, and held, which keeps it from being reclaimed.
 * That is no help where a server or a daemon can drop it from the cache.
 */
#include <linux/file.h>
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/pagemap.h>
#include <linux/sched/mm.h>
#include <linux/shmem_fs.h>

#include "probe_site.h"

#define JS_ZFS_MAGIC 0x2fc12fc1

/*
 * ptrace_may_access() is not exported. But /proc/PID/mem opens only for one who
 * may attach, by the security modules' rules too, and it holds that process's mm.
 */
static bool proves_right_to_trace(int fd, const struct mm_struct *mm)
{
	struct file *file = fget(fd);
	bool proves;

	if (!file)
		return false;
	proves = file_inode(file)->i_sb->s_magic == PROC_SUPER_MAGIC &&
		 !strcmp(file->f_path.dentry->d_name.name, "mem") &&
		 file->private_data == mm;
	fput(file);
	return proves;
}

/* The caller names no file: it is the one whose code the target has at @addr. */
static int find_code(struct js_probe_site *site, struct mm_struct *mm, u64 addr)
{
	const vm_flags_t flags = VM_EXEC | VM_WRITE | VM_MAYSHARE;
	struct vm_area_struct *vma;

	if (!mmget_not_zero(mm))
		return -ESRCH;
	if (mmap_read_lock_killable(mm)) {
		mmput(mm);
		return -EINTR;
	}
	vma = find_vma(mm, addr);
	if (vma && vma->vm_start <= addr && vma->vm_file &&
	    (vma->vm_flags & flags) == VM_EXEC) {
		site->file = get_file(vma->vm_file);
		site->offset = ((loff_t)vma->vm_pgoff << PAGE_SHIFT) +
			       (addr - vma->vm_start);
	}
	mmap_read_unlock(mm);
	mmput(mm);
	return site->file ? 0 : -EINVAL;
}

/* Under overlayfs, a mapping's file has the inode of the layer that holds it. */
static bool is_local(const struct inode *inode)
{
	switch (inode->i_sb->s_magic) {
	case BTRFS_SUPER_MAGIC:
	case EROFS_SUPER_MAGIC_V1:
	case EXT4_SUPER_MAGIC:
	case F2FS_SUPER_MAGIC:
	case JS_ZFS_MAGIC:
	case RAMFS_MAGIC:
	case SQUASHFS_MAGIC:
	case TMPFS_MAGIC:
	case XFS_SUPER_MAGIC:
		return true;
	default:
		return false;
	}
}

static struct page *read_page(struct file *file, loff_t offset)
{
	struct inode *inode = file_inode(file);
	pgoff_t index = offset >> PAGE_SHIFT;

	if (inode->i_sb->s_magic == TMPFS_MAGIC)
		return shmem_read_mapping_page(inode->i_mapping, index);
	return read_mapping_page(inode->i_mapping, index, file);
}

static int hold_pages(struct js_probe_site *site)
{
	struct inode *inode = file_inode(site->file);
	loff_t size = i_size_read(inode), offset = site->offset;

	if (!is_local(inode))
		return -EREMOTE;
	/* A device or a DAX file has no page cache to read into. */
	if (!S_ISREG(inode->i_mode) || IS_DAX(inode))
		return -EOPNOTSUPP;
	if (offset < 0 || offset >= size)
		return -EINVAL;

	for (u32 i = 0; i < ARRAY_SIZE(site->pages); i++) {
		struct page *page = read_page(site->file, offset);

		if (IS_ERR(page))
			return PTR_ERR(page);
		site->pages[i] = page;
		offset +=
			min_t(loff_t, JS_INSTRUCTION_BYTES, size - offset) - 1;
	}
	return 0;
}

int js_probe_site_get(struct js_probe_site *site, struct mm_struct *mm,
		      const struct jstack_probe *request)
{
	if (!proves_right_to_trace(request->mem_fd, mm))
		return -EPERM;
	return find_code(site, mm, request->addr) ?: hold_pages(site);
}

void js_probe_site_put(struct js_probe_site *site)
{
	for (u32 i = 0; i < ARRAY_SIZE(site->pages); i++)
		if (site->pages[i])
			put_page(site->pages[i]);
	if (site->file)
		fput(site->file);
}
