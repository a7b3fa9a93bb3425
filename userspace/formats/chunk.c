// SPDX-License-Identifier: GPL-2.0
#include "formats/chunk.h"

#include <errno.h>
#include <unistd.h>

static bool write_at(int fd, const GByteArray *bytes, off_t offset)
{
	for (size_t done = 0; done < bytes->len;) {
		ssize_t size = pwrite(fd, bytes->data + done, bytes->len - done,
				      offset + (off_t)done);

		if (size < 0)
			return false;
		done += size;
	}
	return true;
}

static bool write_in_place(struct chunk *chunk, struct file *file,
			   GError **error)
{
	off_t body =
		chunk->offset + (off_t)(chunk->written ?: chunk->header->len);
	int fd = file->fd, cause;

	if (write_at(fd, chunk->body, body) &&
	    write_at(fd, chunk->header, chunk->offset) && file_publish(file))
		return true;
	cause = errno;
	if (!ftruncate(fd, chunk->offset + (off_t)chunk->written))
		errno = cause;
	return file_fail(file->path, error);
}

bool chunk_write(struct chunk *chunk, struct file *file, bool end,
		 GError **error)
{
	if (file->is_ours) {
		if (!write_in_place(chunk, file, error))
			return false;
	} else if (end) {
		fwrite(chunk->header->data, 1, chunk->header->len,
		       file->stream);
		fwrite(chunk->body->data, 1, chunk->body->len, file->stream);
		if (fflush(file->stream) || ferror(file->stream))
			return file_fail(file->path, error);
	} else {
		return true;
	}
	g_byte_array_set_size(chunk->body, 0);
	chunk->written = chunk->size;
	return true;
}

void chunk_next(struct chunk *chunk)
{
	if (chunk->encoder)
		chunk->free_encoder(g_steal_pointer(&chunk->encoder));
	g_byte_array_set_size(chunk->body, 0);
	chunk->number += !!chunk->written;
	chunk->offset += (off_t)chunk->written;
	chunk->size = chunk->written = 0;
}
