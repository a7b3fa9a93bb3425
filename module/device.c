// SPDX-License-Identifier: GPL-2.0
/* /dev/jstack, and the module's coming and going. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>

#include "events.h"
#include "ioctl.h"
#include "session.h"

static int device_open(struct inode *inode, struct file *file)
{
	struct js_session *session = js_session_create();

	if (IS_ERR(session))
		return PTR_ERR(session);
	file->private_data = session;
	return stream_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	js_session_destroy(file->private_data);
	return 0;
}

static ssize_t device_read(struct file *file, char __user *to, size_t size,
			   loff_t *position)
{
	struct js_session *session = file->private_data;
	int err;

	if (!size)
		return 0;
	err = js_session_start_default(session);
	if (err)
		return err;
	return js_stream_read(&session->stream, to, size,
			      !(file->f_flags & O_NONBLOCK));
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	struct js_session *session = file->private_data;

	return js_stream_poll(&session->stream, file, wait);
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long arg)
{
	return js_ioctl(file->private_data, cmd, (void __user *)arg);
}

/* Events do not pin the module. The open file that owns them does. */
static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.read = device_read,
	.poll = device_poll,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "jstack",
	.fops = &device_operations,
	.mode = 0600,
};

static int __init jstack_init(void)
{
	int err = js_events_init();

	if (err)
		return err;
	err = misc_register(&device);
	if (err)
		js_events_exit();
	return err;
}

static void __exit jstack_exit(void)
{
	misc_deregister(&device);
	js_events_exit();
}

module_init(jstack_init);
module_exit(jstack_exit);

MODULE_DESCRIPTION("Samples HotSpot and native stacks in the perf interrupt");
MODULE_LICENSE("GPL");
