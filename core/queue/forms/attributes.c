/* A paragraph for each job: qstat -f of PBS, qstat -l of Cobalt, scontrol show job. */
#include <string.h>

#include "core/queue/forms/columns.h"
#include "core/queue/forms/names.h"
#include "core/queue/parser.h"

enum { TAB_WIDTH = 8, ATTRIBUTE_INDENT = 4, FOLD_WIDTH = 79, LEAST_FOLDED_BYTES = 70 };

struct style {
	const char *opening; /* of the line that holds the id */
	const struct dialect *dialect;
	char sign; /* between a name and its value */
	char delimiter; /* between attributes that share a line; or 0 */
};

static const struct style styles[] = {
	{ "Job Id:", &dialect_pbs, '=' },
	{ "Job Id:", &dialect_pbs, '=', '|' },
	{ "JobID:", &dialect_cobalt, ':' },
	{ "JobId=", &dialect_slurm, '=', ' ' },
};

struct paragraphs {
	struct parser *parser;
	const struct style *style;
	struct name_index attributes;
	size_t margin; /* the indent of a job's first line */
	size_t attribute_indent; /* of the first attribute; 0 before it */
	bool was_full; /* the line above, so it may have been folded */
	enum field last_field; /* that a folded line would go on with */
	uint64_t seen, seen_in_all; /* bits of the attributes that every job has */
	bool awaits_end; /* no job has come near its end */
	bool ends_in_attribute, ends_in_gap;
};

static size_t indent_of(struct span line)
{
	size_t indent = 0;

	for (size_t i = 0; i < line.len && (line.data[i] == ' ' || line.data[i] == '\t'); i++)
		indent += line.data[i] == '\t' ? TAB_WIDTH : 1;
	return indent;
}

static bool read_id(const struct style *style, struct span text, struct span *id)
{
	if (!(span_starts(text, "J") || span_starts(text, "j")) ||
	    !starts_nocase(text, style->opening))
		return false;

	struct span rest = span_trim(span_skip(text, strlen(style->opening)));

	*id = rest;
	if (style->delimiter)
		span_next_field(&rest, style->delimiter, id);
	return is_job_id(*id) && !span_contains(*id, " ") && !span_contains(*id, "|");
}

static bool is_within_job(const struct paragraphs *reader, struct span line)
{
	struct span before = span_up_to(line, reader->style->sign), name = span_trim(before);

	return indent_of(line) > reader->margin && before.len < line.len && name.len &&
	       !span_contains(name, " ");
}

static void *open_paragraphs(struct parser *parser, struct span line)
{
	struct span id;

	for (size_t i = 0; i < ARRAY_SIZE(styles); i++) {
		if (read_id(&styles[i], span_trim(line), &id)) {
			struct paragraphs *reader = xcalloc(1, sizeof(*reader));

			reader->parser = parser;
			reader->style = &styles[i];
			reader->margin = indent_of(line);
			/* Cobalt's attributes come in any order that the user asks for. */
			reader->awaits_end = styles[i].dialect != &dialect_cobalt;
			parser->dialect = styles[i].dialect;
			name_index_fill(&reader->attributes, parser->dialect);
			if (is_within_job(reader, buffer_span(&parser->line_above)))
				parser->doubt = "it begins within a job, so others may be missing";
			return reader;
		}
	}
	return NULL;
}

static void set_attribute(struct paragraphs *reader, struct span name, struct span value)
{
	const struct dialect *dialect = reader->parser->dialect;
	const struct attribute *attribute = name_index_find(&reader->attributes, name);

	reader->last_field = FIELD_IGNORED;
	if (!attribute)
		return;
	reader->awaits_end = reader->awaits_end && !attribute->is_near_end;
	if (attribute->is_in_every_job)
		reader->seen |= UINT64_C(1) << (attribute - dialect->attributes);
	if (!reader->parser->fields[attribute->field].len)
		reader->last_field = attribute->field;
	entry_set(reader->parser, attribute->field, value);
}

static struct span take_word(struct span *line, char delimiter)
{
	struct span word = *line;

	/* scontrol prints a name as it is, with its blanks and signs. */
	if (span_starts(word, "JobName="))
		span_cut(word, " UserId=", &word, NULL);
	else
		word = span_up_to(word, delimiter);
	*line = span_skip(*line, word.len + 1);
	return word;
}

/* A word without a name goes on with the value before it. */
static void read_shared_line(struct paragraphs *reader, struct span line)
{
	const char delimiter[] = { reader->style->delimiter, '\0' };

	reader->last_field = FIELD_IGNORED;
	for (bool is_escaped = false; line.len;) {
		struct span word = take_word(&line, *delimiter);
		struct span name = span_up_to(word, reader->style->sign);
		bool is_named = name.len < word.len && !is_escaped;

		is_escaped = *delimiter == '|' && span_ends(word, "\\");
		word.len -= is_escaped;
		if (is_named)
			set_attribute(reader, name, span_skip(word, name.len + 1));
		else if (word.len)
			entry_extend(reader->parser, reader->last_field, delimiter, word);
	}
}

/* One word, then the sign between blanks; a line that only goes on with a value has no such. */
static bool cut_attribute(struct span text, char sign, struct span *name, struct span *value)
{
	*name = span_up_to(text, ' ');
	*value = span_trim_start(span_skip(text, name->len));
	if (sign == ':' && span_ends(*name, ":")) {
		name->len--;
		return true;
	}
	if (value->len < 2 || value->data[0] != sign || value->data[1] != ' ')
		return false;
	*value = span_skip(*value, 2);
	return true;
}

/* It began with a tab, which may since have become blanks. */
static void read_fold(struct paragraphs *reader, struct span line, size_t indent)
{
	struct span more;

	if (reader->last_field == FIELD_IGNORED)
		return;
	if (!span_cut(line, "\t", NULL, &more))
		more = span_skip(line, MIN(indent, reader->margin + TAB_WIDTH));
	entry_extend(reader->parser, reader->last_field, "", more);
}

static void read_own_line(struct paragraphs *reader, struct span line, struct span text)
{
	size_t indent = indent_of(line);
	struct span name, value;
	bool is_deeper = reader->attribute_indent && indent > reader->attribute_indent;
	bool is_named = cut_attribute(text, reader->style->sign, &name, &value) &&
			!(is_deeper && reader->was_full);

	/* A blank before a fold is part of a sentence, but not of a list of hosts. */
	if (span_ends(line, " ") && (line.len > reader->margin + FOLD_WIDTH ||
				     !span_contains(is_named ? value : text, " ")))
		line.len = (size_t)(text.data - line.data) + text.len;
	if (is_named) {
		value.len = (size_t)(line.data + line.len - value.data);
		set_attribute(reader, name, value);
		if (!reader->attribute_indent)
			reader->attribute_indent = indent;
	} else if (is_deeper ||
		   (indent > reader->margin && (reader->was_full || name.len == text.len))) {
		read_fold(reader, line, indent);
	} else {
		reader->last_field = FIELD_IGNORED;
	}
	reader->was_full = text.len >= LEAST_FOLDED_BYTES;
	reader->ends_in_attribute =
		indent > reader->margin &&
		(is_named ? span_ends(text, ",") : indent <= reader->margin + ATTRIBUTE_INDENT);
}

static bool has_state(const struct parser *parser)
{
	return !parser->has_entry || parser->fields[FIELD_STATE].len;
}

static bool read_paragraphs(void *state, struct span line, struct error *err)
{
	struct paragraphs *reader = state;
	struct parser *parser = reader->parser;
	struct span id, text = span_trim(line);

	if (read_id(reader->style, text, &id)) {
		/* A value with line breaks can look like a job, and must not blind everyone. */
		parser->has_entry &= has_state(parser) || !parser_is_live(parser);
		if (!has_state(parser))
			return error_set(err, "the job at line %zu has no state",
					 parser->entry_line);
		reader->seen_in_all =
			parser->jobs.count ? reader->seen_in_all & reader->seen : reader->seen;
		reader->seen = 0;
		entry_begin(parser);
		entry_set(parser, FIELD_ID, id);
	} else if (!parser->line_is_ended && text.len &&
		   text.len <= strlen(reader->style->opening) &&
		   strncmp(text.data, reader->style->opening, text.len) == 0) {
		return parser_cut_short(parser, "the last job is incomplete", err);
	}
	reader->ends_in_gap = !text.len && parser->line_is_ended;
	if (reader->style->delimiter)
		read_shared_line(reader, text);
	else if (text.len || !parser->line_is_ended)
		read_own_line(reader, line, text);
	return true;
}

/* Nothing marks the end of such a listing, but the last job must be as whole as the others. */
static bool finish_paragraphs(void *state, struct error *err)
{
	const struct paragraphs *reader = state;
	struct parser *parser = reader->parser;
	bool lacks_attributes = !reader->ends_in_gap && reader->seen_in_all & ~reader->seen;

	if (!has_state(parser) || lacks_attributes ||
	    (reader->ends_in_attribute && !parser->line_is_ended))
		return parser_cut_short(parser, "the last job is incomplete", err);
	if (!parser->jobs.count && reader->awaits_end && !reader->ends_in_gap)
		parser->doubt = "its only job seems incomplete, so the listing may be cut short";
	return true;
}

const struct form form_attributes = { open_paragraphs, read_paragraphs, finish_paragraphs, free };
