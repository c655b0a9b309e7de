/* What comes of a saved queue listing. */
#ifndef JOBTOP_TESTS_LISTINGS_H
#define JOBTOP_TESTS_LISTINGS_H

#include "jobtop/buffer.h"

/* The jobs as CSV, then "2 jobs." or "2 jobs; " and a warning; or the error. The caller frees it.
 */
struct buffer read_saved(struct span text);
void expect_read(const char *text, const char *part);

#endif
