/* bjobs -l: sentences such as "Job <7>, User <ann>, Status <RUN>", folded in mid-word. */
#include "core/queue/parser.h"

enum { LEAST_FOLD_INDENT = 21, WIDE_FOLD_INDENT = 26, FOLD_WIDTH = 79 };

struct long_reader {
	struct parser *parser;
	struct buffer sentence; /* its lines joined */
	size_t margin;
	enum field next_field; /* that the title above announced */
};

static bool begins_job(struct span line)
{
	struct span rest;

	return span_after(span_trim(line), "Job <", &rest) && starts_with_digit(span_trim(rest)) &&
	       span_contains(rest, ">,");
}

static void *open_long(struct parser *parser, struct span line)
{
	if (!begins_job(line))
		return NULL;

	struct long_reader *reader = xcalloc(1, sizeof(*reader));

	reader->parser = parser;
	reader->margin = indent_bytes(line);
	parser->dialect = &dialect_lsf;
	return reader;
}

static void take_bracketed(struct parser *parser, struct span text, const char *label,
			   enum field field)
{
	struct span value;

	if (span_cut(text, label, NULL, &value) &&
	    (span_cut(value, ">,", &value, NULL) || span_cut(value, ">", &value, NULL)))
		entry_set(parser, field, value);
}

static void take_between(struct parser *parser, struct span text, const char *label,
			 const char *end, enum field field)
{
	if (span_cut(text, label, NULL, &text) && span_cut(text, end, &text, NULL))
		entry_set(parser, field, text);
}

/* The word before `label`, as in "16 Task(s)". */
static void take_count(struct parser *parser, struct span text, const char *label)
{
	struct span count = span_of("");

	if (span_cut(text, label, &text, NULL))
		while (span_next_word(&text, &count))
			continue;
	entry_set(parser, FIELD_ASKED_CORES, count);
}

static void take_hosts(struct parser *parser, struct span text)
{
	struct span host;

	if (!span_cut(text, "<", NULL, &text))
		return;
	parser->fields[FIELD_HOSTS].len = 0;
	while (span_cut(text, ">", &host, &text)) {
		entry_extend(parser, FIELD_HOSTS, ":", host);
		if (!span_after(span_trim(text), "<", &text))
			break;
	}
}

static void read_event(struct parser *parser, struct span date, struct span event)
{
	if (span_starts(event, ": Submitted")) {
		entry_set(parser, FIELD_SUBMITTED, date);
		take_count(parser, event, " Processors Requested");
		take_count(parser, event, " Task(s)");
	} else if (span_contains(span_head(event, 32), "tarted ") ||
		   span_contains(span_head(event, 32), "ispatched ")) {
		entry_set(parser, FIELD_STARTED, date);
		take_hosts(parser, event);
	} else {
		take_between(parser, event, "The CPU time used is ", " ", FIELD_CPU);
		take_between(parser, event, "MEM: ", ";", FIELD_MEMORY);
	}
}

static void read_sentence(struct long_reader *reader)
{
	struct parser *parser = reader->parser;
	struct span text = span_trim(buffer_span(&reader->sentence));
	size_t date_len = date_length(text);

	if (begins_job(text)) {
		entry_begin(parser);
		take_bracketed(parser, text, "Job <", FIELD_ID);
		take_bracketed(parser, text, "Job Name <", FIELD_NAME);
		take_bracketed(parser, text, "User <", FIELD_USER);
		take_bracketed(parser, text, "Status <", FIELD_STATE);
		take_bracketed(parser, text, "Queue <", FIELD_QUEUE);
	} else if (date_len) {
		read_event(parser, span_head(text, date_len), span_skip(text, date_len));
	} else {
		entry_set(parser, reader->next_field, text);
	}
	reader->next_field = span_is(text, "PENDING REASONS:") ? FIELD_REASON :
			     span_is(text, "RUNLIMIT")	       ? FIELD_LIMIT_MINUTES :
								 FIELD_IGNORED;
	buffer_clear(&reader->sentence);
}

/* The sentence that opens a job goes on until the first date, even if its indent was lost. */
static bool begins_sentence(const struct long_reader *reader, struct span text)
{
	return !span_starts(buffer_span(&reader->sentence), "Job <") || date_length(text) ||
	       begins_job(text);
}

static bool read_long(void *state, struct span line, struct error *err)
{
	struct long_reader *reader = state;
	size_t indent = indent_bytes(line);

	(void)err;
	if (!span_trim(line).len)
		return true;
	/* Dates with a year make the indent wider; a blank beyond it is part of the text. */
	if (indent >= reader->margin + WIDE_FOLD_INDENT)
		indent = reader->margin + WIDE_FOLD_INDENT;
	else if (indent >= reader->margin + LEAST_FOLD_INDENT)
		indent = reader->margin + LEAST_FOLD_INDENT;
	else if (begins_sentence(reader, span_trim(line)))
		read_sentence(reader);
	if (!span_trim(span_skip(line, reader->margin + FOLD_WIDTH)).len)
		line = span_head(line, reader->margin + FOLD_WIDTH);
	line = span_skip(line, indent);
	buffer_append(&reader->sentence, line.data, line.len);
	return true;
}

static bool finish_long(void *state, struct error *err)
{
	struct long_reader *reader = state;
	struct parser *parser = reader->parser;
	bool ends_in_opening = span_starts(buffer_span(&reader->sentence), "Job <");

	read_sentence(reader);
	if (ends_in_opening || !parser->fields[FIELD_SUBMITTED].len)
		return parser_cut_short(parser, "the last job is incomplete", err);
	return true;
}

static void close_long(void *state)
{
	struct long_reader *reader = state;

	buffer_free(&reader->sentence);
	free(reader);
}

const struct form form_lsf_long = { open_long, read_long, finish_long, close_long };
