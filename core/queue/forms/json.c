/*
 * qstat -f -F json, squeue --json and bjobs -json. PBS copies users' environments into its JSON
 * unescaped, so any one job can make a JSON library refuse the whole queue. This finds the members
 * by their punctuation, and leaves only the decoding of those that matter to json-c.
 */
#include <ctype.h>
#include <json_tokener.h>
#include <string.h>

#include "core/queue/forms/names.h"
#include "core/queue/parser.h"
#include "jobtop/text.h"

enum { LIST_DEPTH = 2, JOB_DEPTH = 3, MOST_DEPTH = 32 };

/* Members of the outermost object that tell whose it is. */
static const struct landmark {
	const char *key;
	const struct dialect *dialect;
	const char *scheduler;
	bool holds_jobs;
} landmarks[] = {
	{ "pbs_version", &dialect_pbs, "pbspro" },
	{ "Jobs", &dialect_pbs, "pbspro", .holds_jobs = true },
	{ "jobs", &dialect_slurm, "slurm", .holds_jobs = true },
	{ "RECORDS", &dialect_lsf, "lsf", .holds_jobs = true },
};

struct json_reader {
	struct parser *parser;
	struct name_index attributes;
	struct buffer string, key, path;
	struct buffer complaint; /* squeue lists no jobs, beside "errors", if it cannot ask */
	size_t path_lens[MOST_DEPTH];
	size_t depth;
	bool in_string, in_jobs, in_errors;
	bool is_unset; /* Slurm's { "set": false, "number": 0 } */
};

static bool begins_object(struct span line)
{
	struct span rest;

	return span_after(span_trim(line), "{", &rest) &&
	       (!rest.len || span_starts(span_trim(rest), "\""));
}

static void *open_json(struct parser *parser, struct span line)
{
	if (!begins_object(line))
		return NULL;

	struct json_reader *reader = xcalloc(1, sizeof(*reader));

	reader->parser = parser;
	return reader;
}

static void set_decoded(struct parser *parser, enum field field, struct span text)
{
	struct json_object *string = NULL;

	if (memchr(text.data, '\\', text.len)) {
		char *quoted = xasprintf("\"%.*s\"", SPAN_ARGS(text));

		string = json_tokener_parse(quoted);
		free(quoted);
	}
	/* An escape that JSON does not have stays as it was written. */
	entry_set(parser, field, string ? span_of(json_object_get_string(string)) : text);
	json_object_put(string);
}

/* Returns the length before. The items of an array have the path of the array. */
static size_t extend_path(struct json_reader *reader)
{
	size_t len = reader->path.len;

	if (len && reader->key.len)
		buffer_puts(&reader->path, ".");
	buffer_append(&reader->path, reader->key.data, reader->key.len);
	reader->key.len = 0;
	return len;
}

static void read_value(struct json_reader *reader, struct span value)
{
	struct span key = buffer_span(&reader->key);

	if (reader->depth > JOB_DEPTH) {
		reader->is_unset |= (span_is(key, "set") && span_is(value, "false")) ||
				    (span_is(key, "infinite") && span_is(value, "true"));
		if (span_is(key, "number") && !reader->is_unset)
			reader->key.len = 0;
	}

	if (reader->in_errors && span_is(key, "description") && !reader->complaint.len)
		text_put_visible(&reader->complaint, value);

	size_t path_len = extend_path(reader);

	if (reader->in_jobs && reader->depth >= JOB_DEPTH) {
		const struct attribute *attribute =
			name_index_find(&reader->attributes, buffer_span(&reader->path));

		if (attribute)
			set_decoded(reader->parser, attribute->field, value);
	}
	reader->path.len = path_len;
}

static void read_key(struct json_reader *reader, struct span key)
{
	struct parser *parser = reader->parser;

	reader->key.len = 0;
	buffer_append(&reader->key, key.data, key.len);
	if (reader->depth != 1)
		return;
	reader->in_jobs = false;
	reader->in_errors = span_is(key, "errors");
	for (size_t i = 0; i < ARRAY_SIZE(landmarks); i++) {
		if (span_is(key, landmarks[i].key) &&
		    (!parser->dialect || parser->dialect == landmarks[i].dialect)) {
			if (!parser->dialect)
				name_index_fill(&reader->attributes, landmarks[i].dialect);
			parser->dialect = landmarks[i].dialect;
			parser->listing->scheduler = landmarks[i].scheduler;
			reader->in_jobs = landmarks[i].holds_jobs;
		}
	}
}

static bool open_level(struct json_reader *reader, struct error *err)
{
	if (reader->depth == MOST_DEPTH)
		return error_set(err, "unusable JSON at line %zu: it is nested too deeply",
				 reader->parser->line_number);
	if (reader->depth == LIST_DEPTH && reader->in_jobs) {
		entry_begin(reader->parser);
		entry_set(reader->parser, FIELD_ID, buffer_span(&reader->key));
	}
	if (reader->depth < JOB_DEPTH)
		reader->key.len = 0;
	reader->path_lens[reader->depth++] = extend_path(reader);
	reader->is_unset = false;
	return true;
}

static bool close_level(struct json_reader *reader, struct error *err)
{
	struct parser *parser = reader->parser;

	reader->path.len = reader->path_lens[--reader->depth];
	reader->key.len = 0;
	if (reader->depth != LIST_DEPTH || !parser->has_entry)
		return true;
	if (!entry_field(parser, FIELD_ID).len)
		return error_set(err, "the job at line %zu has no id", parser->entry_line);
	entry_end(parser);
	return true;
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
static bool is_closing_quote(const struct json_reader *reader, struct span after, bool is_escaped)
{
	after = span_trim_start(after);
	if (is_escaped)
		return reader->parser->line_is_ended &&
		       (!after.len || span_is(span_trim(after), ","));
	return !after.len || ends_value(after.data[0]) || after.data[0] == ':';
}

static void read_string(struct json_reader *reader, struct span *text)
{
	size_t len = span_up_to(*text, '"').len;

	while (len < text->len && !is_closing_quote(reader, span_skip(*text, len + 1),
						    ends_in_escape(span_head(*text, len))))
		len += span_up_to(span_skip(*text, len + 1), '"').len + 1;

	struct span string = span_head(*text, len);

	reader->in_string = len == text->len;
	*text = span_trim_start(span_skip(*text, len + 1));
	if (reader->in_string || reader->string.len) {
		buffer_append(&reader->string, string.data, string.len);
		string = buffer_span(&reader->string);
	}
	if (reader->in_string)
		return;
	if (span_after(*text, ":", text))
		read_key(reader, string);
	else
		read_value(reader, string);
	span_after(*text, ",", text);
}

static void read_literal(struct json_reader *reader, struct span *text)
{
	size_t len = 1;

	while (len < text->len && !ends_value(text->data[len]) && text->data[len] > ' ')
		len++;

	struct span literal = span_head(*text, len);

	read_value(reader, span_is(literal, "null") ? span_of("") : literal);
	*text = span_skip(*text, len);
}

static bool read_json(void *state, struct span text, struct error *err)
{
	struct json_reader *reader = state;

	while (text.len && (reader->depth || begins_object(text))) {
		char c = text.data[0];

		if (reader->in_string) {
			read_string(reader, &text);
		} else if (c == '"') {
			text = span_skip(text, 1);
			reader->string.len = 0;
			read_string(reader, &text);
		} else if (c == ' ') {
			text = span_trim_start(text);
		} else if (isalnum((unsigned char)c) || c == '-') {
			read_literal(reader, &text);
		} else {
			text = span_skip(text, 1);
			if ((c == '{' || c == '[') && !open_level(reader, err))
				return false;
			if ((c == '}' || c == ']') && !close_level(reader, err))
				return false;
		}
	}
	return true;
}

static bool finish_json(void *state, struct error *err)
{
	const struct json_reader *reader = state;

	if (reader->depth)
		return parser_cut_short(reader->parser, "the JSON is not closed", err);
	return !reader->complaint.len ||
	       error_set(err, "it reports an error: %s", buffer_text(&reader->complaint));
}

static void close_json(void *state)
{
	struct json_reader *reader = state;

	buffer_free(&reader->string);
	buffer_free(&reader->key);
	buffer_free(&reader->path);
	buffer_free(&reader->complaint);
	free(reader);
}

const struct form form_json = { open_json, read_json, finish_json, close_json, .is_markup = true };
