/* Growable bytes, always followed by a NUL. A zeroed buffer is empty. */
#ifndef JOBTOP_BUFFER_H
#define JOBTOP_BUFFER_H

#include "jobtop/alloc.h"
#include "jobtop/span.h"

struct buffer {
	char *data;
	size_t len, capacity;
};

/* Room for `len` more bytes at the end; buffer_commit says how many were written there. */
char *buffer_reserve(struct buffer *buffer, size_t len) NEVER_NULL;
void buffer_commit(struct buffer *buffer, size_t len);

void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
void buffer_drop_front(struct buffer *buffer, size_t len);
void buffer_clear(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Inline, as parsers and writers add a few bytes at a time. */
static inline void buffer_append(struct buffer *buffer, const void *bytes, size_t len)
{
	if (len == 0)
		return;

	char *end = buffer->data && buffer->capacity - buffer->len > len ?
			    buffer->data + buffer->len :
			    buffer_reserve(buffer, len);

	memcpy(end, bytes, len);
	end[len] = '\0';
	buffer->len += len;
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

static inline const char *buffer_text(const struct buffer *buffer)
{
	return buffer->data ? buffer->data : "";
}

static inline struct span buffer_span(const struct buffer *buffer)
{
	return (struct span){ buffer_text(buffer), buffer->len };
}

#endif
