#include "core/queue/forms/json_scanner.h"

#include <ctype.h>

bool json_begins_object(struct span text)
{
	return span_after(span_trim(text), "{", &text) &&
	       (!text.len || span_starts(span_trim(text), "\""));
}

static bool is_warning(struct span text)
{
	return text.len && isalpha((unsigned char)text.data[0]) && !span_starts(text, "true") &&
	       !span_starts(text, "false") && !span_starts(text, "null");
}

/* The lines of a shell function have no indent, or not that of a member. */
static bool ends_raw_value(const struct json_scanner *scanner)
{
	struct span text = scanner->rest;

	return scanner->indent >= scanner->levels[scanner->depth - 1].indent &&
	       ((span_starts(text, "}") && !span_ends(text, "\"") && !span_ends(text, "\",")) ||
		(span_starts(text, "\"") && span_contains(text, "\":")));
}

void json_scan_line(struct json_scanner *scanner, struct span line, bool is_ended,
		    bool is_unescaped)
{
	bool is_whole = scanner->is_line_ended && is_ended && !scanner->is_in_string;

	scanner->rest = is_whole ? span_trim(line) : line;
	scanner->indent = (size_t)(scanner->rest.data - line.data);
	scanner->is_line_ended = is_ended;
	scanner->may_be_raw = scanner->is_after_key = false;
	if (!is_whole || !scanner->depth) {
		scanner->is_in_raw_value = false;
		return;
	}
	scanner->may_be_raw = is_unescaped && scanner->levels[scanner->depth - 1].is_indented;
	scanner->is_in_raw_value = scanner->is_in_raw_value && !ends_raw_value(scanner);
	if (scanner->is_in_raw_value || is_warning(scanner->rest))
		scanner->rest.len = 0;
}

static bool ends_value(char c)
{
	return c == ',' || c == '}' || c == ']';
}

static bool ends_in_escape(struct span text)
{
	size_t count = 0;

	while (count < text.len && text.data[text.len - 1 - count] == '\\')
		count++;
	return count % 2;
}

/* A quote ends a string only before punctuation; an escaped one, only at the end of a line. */
static bool is_closing_quote(const struct json_scanner *scanner, size_t at)
{
	struct span after = span_trim_start(span_skip(scanner->rest, at + 1));

	if (ends_in_escape(span_head(scanner->rest, at)))
		return scanner->is_line_ended && (!after.len || span_is(span_trim(after), ","));
	return !after.len || ends_value(after.data[0]) || after.data[0] == ':';
}

static enum json_token take_string(struct json_scanner *scanner, struct span *text)
{
	struct span *rest = &scanner->rest;
	size_t len = span_up_to(*rest, '"').len;

	while (len < rest->len && !is_closing_quote(scanner, len))
		len += span_up_to(span_skip(*rest, len + 1), '"').len + 1;
	*text = span_head(*rest, len);
	scanner->is_in_string = len == rest->len;
	*rest = span_trim_start(span_skip(*rest, len + 1));
	if (scanner->is_in_string || scanner->string.len) {
		buffer_append(&scanner->string, text->data, text->len);
		*text = buffer_span(&scanner->string);
	}
	if (scanner->is_in_string)
		return JSON_LINE_END;
	scanner->is_after_key = span_after(*rest, ":", rest);
	return scanner->is_after_key ? JSON_KEY : JSON_VALUE;
}

/* Could this follow a member in sound JSON? */
static bool follows_member(struct span text)
{
	if (span_is(text, ","))
		return true;
	do
		text = span_trim_start(text);
	while (span_after(text, "}", &text) || span_after(text, "]", &text));
	if (!span_after(text, ",", &text))
		return !text.len;
	if (!span_after(span_trim_start(text), "\"", &text))
		return !span_trim(text).len;
	return span_starts(span_trim_start(span_skip(text, span_up_to(text, '"').len + 1)), ":");
}

/* If it has bare quotes or line breaks, only the layout tells where it ends. */
static enum json_token take_unescaped_value(struct json_scanner *scanner, struct span *text)
{
	struct span rest = scanner->rest;
	size_t len = span_up_to(rest, '"').len;

	while (len < rest.len && ends_in_escape(span_head(rest, len)))
		len += span_up_to(span_skip(rest, len + 1), '"').len + 1;
	*text = span_head(rest, len);
	scanner->rest = span_skip(rest, len + 1);
	scanner->is_after_key = false;
	scanner->is_in_raw_value = len == rest.len || !follows_member(scanner->rest);
	if (scanner->is_in_raw_value) {
		rest.len -= span_ends(rest, "\",");
		*text = span_head(rest, rest.len - span_ends(rest, "\""));
		scanner->rest.len = 0;
	}
	return JSON_VALUE;
}

static enum json_token take_literal(struct json_scanner *scanner, struct span *text)
{
	struct span rest = scanner->rest;
	size_t len = 1;

	while (len < rest.len && !ends_value(rest.data[len]) && !is_space_byte(rest.data[len]))
		len++;
	*text = span_head(rest, span_is(span_head(rest, len), "null") ? 0 : len);
	scanner->rest = span_skip(rest, len);
	scanner->is_after_key = false;
	return JSON_VALUE;
}

static enum json_token open_level(struct json_scanner *scanner)
{
	if (scanner->depth == JSON_MOST_DEPTH)
		return JSON_TOO_DEEP;
	scanner->levels[scanner->depth].is_indented = !scanner->rest.len && scanner->is_line_ended;
	scanner->levels[scanner->depth++].indent = scanner->indent;
	scanner->may_be_raw = false;
	return JSON_OPEN;
}

bool json_is_plain_member(const struct json_scanner *scanner, struct span *key, struct span *value)
{
	struct span text = scanner->rest;

	text.len -= span_ends(text, ",");
	if (!scanner->may_be_raw || !span_after(text, "\"", &text))
		return false;
	*key = span_up_to(text, '"');
	if (!span_after(span_skip(text, key->len), "\":\"", &text))
		return false;
	*value = span_up_to(text, '"');
	return value->len + 1 == text.len && !span_ends(*value, "\\");
}

enum json_token json_next_token(struct json_scanner *scanner, struct span *text)
{
	if (scanner->is_in_string)
		return take_string(scanner, text);
	while (scanner->rest.len && (scanner->depth || json_begins_object(scanner->rest))) {
		char c = scanner->rest.data[0];

		if (c == '-' || isalnum((unsigned char)c))
			return take_literal(scanner, text);
		scanner->rest = span_skip(scanner->rest, 1);
		if (c == '"') {
			scanner->string.len = 0;
			if (scanner->may_be_raw && scanner->is_after_key)
				return take_unescaped_value(scanner, text);
			return take_string(scanner, text);
		}
		if (c == '{' || c == '[')
			return open_level(scanner);
		if (c == '}' || c == ']') {
			scanner->depth--;
			scanner->may_be_raw = false;
			return JSON_CLOSE;
		}
	}
	return JSON_LINE_END;
}
