#include "core/queue/forms/xml_sieve.h"
#include "tests/support/unit.h"

/* `second` is added after `first`, as the next piece of a listing would be. */
static void expect_passed(const char *first, const char *second, const char *passed)
{
	struct xml_sieve sieve = { 0 };

	xml_sieve_want(&sieve, "state");
	xml_sieve_want(&sieve, "Resource_List.walltime");
	xml_sieve_add(&sieve, span_of(first));
	xml_sieve_add(&sieve, span_of(second));
	assert_string_equal(xml_sieve_take(&sieve).data, passed);
	assert_int_equal(xml_sieve_take(&sieve).len, 0);
	xml_sieve_free(&sieve);
}

TEST(unwanted_elements_and_indents_are_left_out)
{
	expect_passed("<Job>\r\n  <tickets>0</tickets>\n  <state> r </state>\n</Job>", "",
		      "<Job><state> r </state></Job>");
	expect_passed("<List><nice>0</nice><WallTime>60</WallTime></List>", "",
		      "<List><WallTime>60</WallTime></List>");
	expect_passed("<Job><a name=\"mem\" b=\"0\">1G</a><c d=\"e\"></c></Job>", "",
		      "<Job></Job>");
}

TEST(what_expat_must_judge_passes)
{
	static const char *const texts[] = {
		"<tickets>0</ticket>",
		"<ticket>0</tickets>",
		"<tickets>0<1</tickets>",
		"<tickets>0</tickets",
		"<tickets/>",
		"<a name=\"walltime\">60</a>",
		"<></>",
		"prompt> <",
	};

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		expect_passed(texts[i], "", texts[i]);
}

TEST(a_piece_may_end_within_an_element)
{
	expect_passed("<tickets>", "0</tickets>", "<tickets>0</tickets>");
	expect_passed("<state>a>", " ", "<state>a> ");
	expect_passed("<a b=\"1,", "2\">c</a>", "<a b=\"1,2\">c</a>");
}

TEST(a_forbidden_byte_is_found_wherever_it_is)
{
	for (int at = 1; at < 100; at++) {
		char *text = xasprintf("%0*d\001%0100d", at, 0, 0);
		char *clean = xasprintf("%0*d?%0100d", at, 0, 0);

		expect_passed(text, "", clean);
		free(text);
		free(clean);
	}
}

RUN_TESTS(cmocka_unit_test(unwanted_elements_and_indents_are_left_out),
	  cmocka_unit_test(what_expat_must_judge_passes),
	  cmocka_unit_test(a_piece_may_end_within_an_element),
	  cmocka_unit_test(a_forbidden_byte_is_found_wherever_it_is))
