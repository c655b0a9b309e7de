/*
 * Cuts JSON into tokens by its punctuation. PBS copies users' environments into its JSON
 * unescaped, so any one job could make a JSON library refuse the whole queue.
 */
#ifndef JOBTOP_QUEUE_JSON_SCANNER_H
#define JOBTOP_QUEUE_JSON_SCANNER_H

#include "jobtop/buffer.h"

enum { JSON_MOST_DEPTH = 32 };

enum json_token {
	JSON_LINE_END,
	JSON_KEY,
	JSON_VALUE, /* with its escapes still in it; empty for null */
	JSON_OPEN, /* of an object or array */
	JSON_CLOSE,
	JSON_TOO_DEEP,
};

/* A zeroed one is outside any document. */
struct json_scanner {
	size_t depth;
	struct {
		bool is_indented; /* its bracket ended a line */
		size_t indent; /* of that line */
	} levels[JSON_MOST_DEPTH];

	struct span rest; /* of the line */
	size_t indent;
	bool is_line_ended, is_in_string, is_after_key, may_be_raw, is_in_raw_value;
	struct buffer string; /* one that goes over several lines */
};

bool json_begins_object(struct span text);
/* With `is_unescaped`, a value that is no sound JSON is ended by the layout of the lines. */
void json_scan_line(struct json_scanner *scanner, struct span line, bool is_ended,
		    bool is_unescaped);
/* Is the line just "key":"value"? Most of PBS's are, and need not be taken token by token. */
bool json_is_plain_member(const struct json_scanner *scanner, struct span *key, struct span *value);
/* `*text` lasts until the next call. What is outside a document is left in `rest`. */
enum json_token json_next_token(struct json_scanner *scanner, struct span *text);

#endif
