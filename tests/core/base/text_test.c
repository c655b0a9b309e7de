#include "jobtop/text.h"

#include "jobtop/value.h"
#include "tests/support/unit.h"

static void assert_written(void (*put)(struct buffer *, struct span), const char *text,
			   const char *expected)
{
	struct buffer out = { 0 };

	put(&out, span_of(text));
	assert_string_equal(buffer_text(&out), expected);
	buffer_free(&out);
}

TEST(other_peoples_text_stays_text)
{
	assert_written(text_put_visible, "a\033[2J\n\xC2\x9B\xFF\xE2\x80\xAE\u6F22",
		       "a?[2J????\u6F22");
	assert_written(text_put_valid, "\t\xE6\xBC", "\t\uFFFD\uFFFD");
	assert_written(text_put_markup, "<b a='1'>&", "&#60;b a=&#39;1&#39;&#62;&#38;");
	assert_written(text_put_csv, " =SUM(1,\"2\")", "\"' =SUM(1,\"\"2\"\")\"");
	assert_written(text_put_csv, "plain name", "plain name");
	assert_int_equal(text_width(span_of("\u6F22e\u0301\033")), 4);
}

TEST(numbers_change_unit_rather_than_grow)
{
	assert_string_equal(format_bytes(0).text, "0");
	assert_string_equal(format_bytes(1023).text, "1.0K");
	assert_string_equal(format_bytes(610.0 * 1024 * 1024).text, "610M");
	assert_string_equal(format_bytes(NAN).text, "?");
	assert_string_equal(format_count(12345).text, "12.3k");
	assert_string_equal(format_duration(0.8).text, "0.8s");
	assert_string_equal(format_duration(4320).text, "1h12");
	assert_string_equal(format_duration(41 * 86400).text, "41d");
	assert_string_equal(format_quantity(0.4, UNIT_PERCENT).text, "0.4%");
	assert_string_equal(format_rfc3339(1767268800042).text, "2026-01-01T12:00:00.042+00:00");
}

TEST(lines_end_in_any_way_and_numbers_cannot_overflow)
{
	struct span text = span_of("a\r\nb\rc\n\nd"), line;
	const char *const expected[] = { "a", "b", "c", "", "d" };
	int64_t number;

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		assert_true(span_next_line(&text, &line) && span_is(line, expected[i]));
	assert_false(span_next_line(&text, &line));
	assert_true(span_to_int(span_of("-27"), &number) && number == -27);
	assert_false(span_to_int(span_of("9223372036854775808"), &number));
	assert_false(span_to_int(span_of("12x"), &number));
}

TEST(a_line_may_have_any_length)
{
	for (int len = 1; len < 600; len++) {
		char *two_lines = xasprintf("%0*d\r\nnext", len, 0);
		struct span text = span_of(two_lines), line;

		assert_true(span_next_line(&text, &line) && span_is(text, "next"));
		assert_int_equal(line.len, len);
		free(two_lines);
	}
}

RUN_TESTS(cmocka_unit_test(other_peoples_text_stays_text),
	  cmocka_unit_test(numbers_change_unit_rather_than_grow),
	  cmocka_unit_test(lines_end_in_any_way_and_numbers_cannot_overflow),
	  cmocka_unit_test(a_line_may_have_any_length))
