/* From the fields that a form has cut out to a job. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "core/queue/parser.h"
#include "jobtop/clock.h"
#include "jobtop/shared.h"

void entry_begin(struct parser *parser)
{
	entry_end(parser);
	for (size_t i = 0; i < FIELD_COUNT; i++)
		parser->fields[i].len = 0;
	parser->has_entry = true;
	parser->entry_line = parser->line_number;
	entry_set(parser, FIELD_SECTION, buffer_span(&parser->section));
}

void entry_set(struct parser *parser, enum field field, struct span value)
{
	if (field != FIELD_IGNORED && !parser->fields[field].len)
		buffer_append(&parser->fields[field], value.data, value.len);
}

void entry_extend(struct parser *parser, enum field field, const char *separator, struct span more)
{
	if (field == FIELD_IGNORED)
		return;
	if (parser->fields[field].len)
		buffer_puts(&parser->fields[field], separator);
	buffer_append(&parser->fields[field], more.data, more.len);
}

struct span entry_field(const struct parser *parser, enum field field)
{
	if (!parser->fields[field].len)
		return (struct span){ "", 0 };

	struct span text = span_trim(buffer_span(&parser->fields[field]));

	if (field == FIELD_NAME && parser->form->is_markup)
		return text;

	/* A job may well be called "none". */
	bool is_empty = field == FIELD_NAME ?
				is_placeholder(text) && !starts_nocase(text, "none") &&
					!span_is_nocase(text, "na") :
				is_placeholder(text);

	return span_head(text, is_empty ? 0 : text.len);
}

const char *parser_keep(const struct parser *parser, struct span text)
{
	return text.len ? shared_span(parser->listing, text) : NULL;
}

const char *parser_print(const struct parser *parser, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
	va_end(args);

	char *text = shared_alloc(parser->listing, size);

	va_start(args, format);
	vsnprintf(text, size, format, args);
	va_end(args);
	return text;
}

void host_list_add(struct host_list *hosts, struct span name)
{
	/* A host's slots are listed together. */
	if (!name.len || span_equal(name, hosts->last))
		return;
	if (hosts->count++)
		buffer_puts(&hosts->names, ",");
	buffer_append(&hosts->names, name.data, name.len);
	hosts->last = name;
}

void host_list_finish(struct host_list *hosts, const struct parser *parser, struct job *job)
{
	job->hosts = parser_keep(parser, buffer_span(&hosts->names));
	if (!is_known(job->nodes) && hosts->count)
		job->nodes = hosts->count;
	buffer_free(&hosts->names);
}

static const char *text_of(const struct parser *parser, enum field field)
{
	return parser_keep(parser, entry_field(parser, field));
}

static int64_t seconds_of(const struct parser *parser, enum field field)
{
	return read_seconds(entry_field(parser, field), parser->dialect->pair_is_hours);
}

static int64_t limit_of(const struct parser *parser)
{
	struct span minutes = entry_field(parser, FIELD_LIMIT_MINUTES);
	int64_t limit = seconds_of(parser, minutes.len ? FIELD_LIMIT_MINUTES : FIELD_LIMIT);

	return is_known(limit) && minutes.len && !span_contains(minutes, ":") ? limit * 60 : limit;
}

static struct job plain_job(const struct parser *parser)
{
	int64_t now_ms = parser->now_wall_ms;

	return (struct job){
		.user = text_of(parser, FIELD_USER),
		.name = text_of(parser, FIELD_NAME),
		.queue = text_of(parser, FIELD_QUEUE),
		.reason = text_of(parser, FIELD_REASON),
		.native_state = text_of(parser, FIELD_STATE),
		.state = dialect_state(parser->dialect, entry_field(parser, FIELD_STATE)),
		.cores = read_count(entry_field(parser, FIELD_CORES)),
		.nodes = read_count(entry_field(parser, FIELD_NODES)),
		.tasks = 1,
		.submit_wall_ms = read_date_ms(entry_field(parser, FIELD_SUBMITTED), now_ms),
		.start_wall_ms = read_date_ms(entry_field(parser, FIELD_STARTED), now_ms),
		.elapsed_s = seconds_of(parser, FIELD_ELAPSED),
		.limit_s = limit_of(parser),
		.cpu_s = seconds_of(parser, FIELD_CPU),
		.memory_bytes = read_bytes(entry_field(parser, FIELD_MEMORY)),
	};
}

/* Each scheduler tells some of start, time used, time left and limit; the rest follows. */
static void complete_times(const struct parser *parser, struct job *job)
{
	int64_t left_s = seconds_of(parser, FIELD_LEFT), now_ms = parser->now_wall_ms;

	if (job->state == JOB_PENDING || job->state == JOB_HELD) {
		/* A start that is only expected, and the zeros of a job that has used nothing. */
		job->start_wall_ms = job->elapsed_s = job->cpu_s = job->memory_bytes = UNKNOWN;
		return;
	}
	if (!is_known(job->elapsed_s) && is_known(job->limit_s) && is_known(left_s))
		job->elapsed_s = job->limit_s - left_s;
	if (!is_known(job->elapsed_s) && job->state == JOB_RUNNING && is_known(now_ms) &&
	    is_known(job->start_wall_ms))
		job->elapsed_s = MAX(now_ms - job->start_wall_ms, 0) / SECOND_MS;
	if (!is_known(job->limit_s) && is_known(job->elapsed_s) && is_known(left_s))
		job->limit_s = job->elapsed_s + left_s;
}

void entry_end(struct parser *parser)
{
	if (!parser->has_entry)
		return;
	parser->has_entry = false;

	struct job job = plain_job(parser);

	if (!parser->dialect->interpret(parser, &job))
		return;
	if (!job.id)
		job.id = shared_span(parser->listing, entry_field(parser, FIELD_ID));
	complete_times(parser, &job);
	list_push(&parser->jobs, job);
}
