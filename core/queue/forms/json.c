/* qstat -f -F json, squeue --json and bjobs -json. */
#include <json_tokener.h>

#include "core/queue/forms/json_scanner.h"
#include "core/queue/forms/names.h"
#include "core/queue/parser.h"
#include "jobtop/text.h"

enum { LIST_DEPTH = 2, JOB_DEPTH = 3 };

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
	struct json_scanner scanner;
	struct buffer key, path;
	size_t path_lens[JSON_MOST_DEPTH];
	struct buffer complaint; /* that stands in place of jobs */
	int64_t stated_count;
	bool in_jobs, in_errors;

	/* Slurm's { "set": false, "number": 0 }, whose members jq may have sorted. */
	struct buffer number;
	bool is_unset;
};

/* A wrapper or a login script may log in JSON. */
static bool is_log_message(struct span line)
{
	for (size_t i = 0; i < ARRAY_SIZE(landmarks); i++)
		if (span_contains(line, landmarks[i].key))
			return false;
	return span_ends(span_trim(line), "}");
}

static void *open_json(struct parser *parser, struct span line)
{
	if (!json_begins_object(line) || is_log_message(line))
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

static void read_attribute(struct json_reader *reader, struct span value)
{
	struct parser *parser = reader->parser;
	size_t path_len = reader->path.len ? extend_path(reader) : 0;
	const struct attribute *attribute = name_index_find(
		&reader->attributes, buffer_span(path_len ? &reader->path : &reader->key));

	reader->path.len = path_len;
	if (!attribute)
		return;
	/* Slurm lists a state, then flags that say more: CANCELLED, COMPLETING. */
	if (attribute->field == FIELD_STATE && parser->fields[FIELD_STATE].len &&
	    dialect_state(parser->dialect, value) != JOB_UNKNOWN)
		buffer_clear(&parser->fields[FIELD_STATE]);
	set_decoded(parser, attribute->field, value);
}

static void read_value(struct json_reader *reader, struct span value)
{
	struct span key = buffer_span(&reader->key);
	size_t depth = reader->scanner.depth;
	bool is_error = reader->in_errors ? span_is(key, "description") :
					    depth == JOB_DEPTH && span_is(key, "ERROR");

	if (is_error && !reader->complaint.len)
		text_put_visible(&reader->complaint, value);
	if (depth == 1 && span_is(key, "JOBS"))
		reader->stated_count += MAX(read_count(value), 0);
	if (depth > JOB_DEPTH) {
		reader->is_unset |= (span_is(key, "set") && span_is(value, "false")) ||
				    (span_is(key, "infinite") && span_is(value, "true"));
		if (span_is(key, "number"))
			buffer_append(&reader->number, value.data, value.len);
	}
	if (reader->in_jobs && depth >= JOB_DEPTH)
		read_attribute(reader, value);
	reader->key.len = 0;
}

static bool read_key(struct json_reader *reader, struct span key, struct error *err)
{
	struct parser *parser = reader->parser;

	reader->key.len = 0;
	buffer_append(&reader->key, key.data, key.len);
	/* Asked for several jobs, PBS may begin its list anew without closing it. */
	if (reader->scanner.depth == LIST_DEPTH && reader->in_jobs && span_is(key, "Jobs"))
		reader->scanner.depth = 1;
	if (reader->scanner.depth != 1)
		return true;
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
	if (parser->dialect == &dialect_pbs && (span_is(key, "nodes") || span_is(key, "Queue") ||
						span_is(key, "Server") || starts_with_digit(key)))
		return error_set(err, "not a queue listing: it has \"%.*s\" in place of \"Jobs\"",
				 SPAN_ARGS(key));
	return true;
}

static void open_level(struct json_reader *reader)
{
	size_t depth = reader->scanner.depth;

	if (depth == JOB_DEPTH && reader->in_jobs) {
		entry_begin(reader->parser);
		entry_set(reader->parser, FIELD_ID, buffer_span(&reader->key));
	}
	if (depth <= JOB_DEPTH)
		reader->key.len = 0;
	reader->path_lens[depth - 1] = extend_path(reader);
	reader->number.len = 0;
	reader->is_unset = false;
}

static bool close_level(struct json_reader *reader, struct error *err)
{
	struct parser *parser = reader->parser;

	reader->key.len = 0;
	if (reader->in_jobs && reader->number.len && !reader->is_unset)
		read_attribute(reader, buffer_span(&reader->number));
	reader->number.len = 0;
	reader->path.len = reader->path_lens[reader->scanner.depth];
	if (reader->scanner.depth != LIST_DEPTH || !parser->has_entry)
		return true;
	if (!entry_field(parser, FIELD_ID).len)
		return error_set(err, "the job at line %zu has no id", parser->entry_line);
	entry_end(parser);
	return true;
}

static bool read_token(struct json_reader *reader, enum json_token token, struct span text,
		       struct error *err)
{
	switch (token) {
	case JSON_KEY:
		return read_key(reader, text, err);
	case JSON_VALUE:
		read_value(reader, text);
		return true;
	case JSON_OPEN:
		open_level(reader);
		return true;
	case JSON_CLOSE:
		return close_level(reader, err);
	default:
		return error_set(err, "unusable JSON at line %zu: it is nested too deeply",
				 reader->parser->line_number);
	}
}

static bool opens_member(struct span text)
{
	return span_contains(text, "\":{") || span_contains(text, "\": {");
}

static bool read_json(void *state, struct span line, struct error *err)
{
	struct json_reader *reader = state;
	struct json_scanner *scanner = &reader->scanner;
	const struct parser *parser = reader->parser;
	bool is_json = scanner->depth || json_begins_object(line) ||
		       span_starts(span_trim(line), "\""); /* and no prompt */
	struct span key, text = { 0 };

	json_scan_line(scanner, line, parser->line_is_ended,
		       parser->dialect == &dialect_pbs && scanner->depth >= JOB_DEPTH);
	if (json_is_plain_member(scanner, &key, &text))
		return read_key(reader, key, err) && read_token(reader, JSON_VALUE, text, err);
	for (enum json_token token; (token = json_next_token(scanner, &text));)
		if (!read_token(reader, token, text, err))
			return false;
	if (scanner->rest.len && is_json && opens_member(scanner->rest))
		return error_set(err, "unusable JSON at line %zu: it goes on after its last brace",
				 parser->line_number);
	return true;
}

static bool finish_json(void *state, struct error *err)
{
	const struct json_reader *reader = state;
	size_t count = reader->parser->jobs.count;

	if (reader->scanner.depth)
		return parser_cut_short(reader->parser, "the JSON is not closed", err);
	if (reader->complaint.len)
		return error_set(err, "it reports an error: %s", buffer_text(&reader->complaint));
	if ((size_t)reader->stated_count > count)
		return error_set(err, "it counts %lld jobs, and lists %zu",
				 (long long)reader->stated_count, count);
	return true;
}

static void close_json(void *state)
{
	struct json_reader *reader = state;

	buffer_free(&reader->scanner.string);
	buffer_free(&reader->key);
	buffer_free(&reader->number);
	buffer_free(&reader->path);
	buffer_free(&reader->complaint);
	free(reader);
}

const struct form form_json = { open_json, read_json, finish_json, close_json, .is_markup = true };
