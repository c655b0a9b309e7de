/* Numbers, sizes and times as schedulers write them. What is cut or unreadable is UNKNOWN. */
#ifndef JOBTOP_QUEUE_VALUES_H
#define JOBTOP_QUEUE_VALUES_H

#include "jobtop/span.h"

/* "--", "N/A" and the other ways to leave a field empty. */
bool is_placeholder(struct span text);
bool starts_with_digit(struct span text);
bool starts_nocase(struct span text, const char *prefix);
size_t indent_bytes(struct span line);

/* Returns how many it found. */
size_t split_words(struct span line, struct span *words, size_t room);

int64_t read_count(struct span text);
/* 4gb, 1.5G, 12 Mbytes. A bare number is in bytes. */
int64_t read_bytes(struct span text);
/* 90, 1:30:00, 2-01:30:00, 2:01:30:00. Whether 1:30 starts with hours is for the caller to say. */
int64_t read_seconds(struct span text, bool pair_is_hours);
/* How many indices 1,4-10:2%3 names. */
int64_t count_indices(struct span ranges);

/* How many bytes at the start of `text` are a date with a time of day; or 0. */
size_t date_length(struct span text);
/* Local time, or seconds since the epoch. A missing year is the one that `now` suggests. */
int64_t read_date_ms(struct span text, int64_t now_wall_ms);

#endif
