#include "expect.h"
#include "scratch.h"

#include "io/number.h"
#include "io/table.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A table as "name=cell|cell name=...", with labels as <label>; or else the message. */
static const char *describe(struct trial *t, const struct table *table)
{
    struct strings columns = {0};
    for (size_t j = 0; table && j < table->names.count; j++) {
        enum column_kind kind;
        double *values;
        struct labels labels = {0};
        if (!table_values(t->arena, table, j, &kind, &values, &t->status) ||
            (!values && !table_labels(t->arena, table, j, &labels, &t->status)))
            return t->status.message;
        struct strings cells = {0};
        for (size_t i = 0; i < table->n_rows; i++) {
            const char *cell = values ? number_text(t->arena, values[i]) : "NA";
            if (labels.codes && labels.codes[i] != LABEL_MISSING)
                cell = text_format(t->arena, "<%s>", labels.levels.items[labels.codes[i]]);
            strings_add(t->arena, &cells, cell);
        }
        strings_add(t->arena, &columns,
                    text_format(t->arena, "%s=%s", table->names.items[j],
                                strings_join(t->arena, &cells, "|", SIZE_MAX)));
    }
    return table ? strings_join(t->arena, &columns, " ", SIZE_MAX) : t->status.message;
}

static struct table *read_text(struct trial *t, const char *text,
                               const struct table_options *options)
{
    char path[32];
    return table_read(scratch_file(path, text), options, &t->status);
}

/* `wanted` is the whole description, or after a '!' part of the message. */
static void expect_table(struct trial *t, struct table *table, const char *wanted)
{
    const char *got = describe(t, table);
    bool holds = *wanted == '!' ? strstr(got, wanted + 1) != NULL : text_equal(got, wanted);
    expect_at(t, holds, __FILE__, __LINE__, "wanted %s, got %s", wanted, got);
    table_free(table);
}

static void layout_changes_nothing(struct trial *t)
{
    const char *texts[] = {
        "x,g\n1.5,a\n2,b\n",
        "x,g\n1.5,a\n2,b",
        "\xef\xbb\xbfx,g\r\n1.5,a\r\n2,b\r\n",
        "x,g\r1.5,a\r2,b\r",
        "x\tg\n1.5\ta\n2\tb\n",
        "x;g\n1,5;a\n2;b\n",
        "x;g\n1.5;a\n2;b\n",
        "  x   g \n1.5 \t a\n  2 b  \n",
        " x , g \n 1.5 , \"a\" \n\n,\n2,b\n\n",
        "x,g,\n1.5,a,\n2,b,\n",
        "x,g\n1.5,a,\n2,b,\n",
        "x,g\n\n1.5,a\n2,b\n",
        "# it's 5\" long\n# a,b\nx,g\n1.5,a\n# dropped\n2,b\n",
        "A title\nx,g\n1.5,a\n2,b\n",
        "The 5\" disks\nx,g\n1.5,a\n2,b\n",
        "Trial 7,\nSecond line,\n,\nx,g\n1.5,a\n2,b\n",
        "Results, final\n\nx,g\n1.5,a\n2,b\n",
        "Results of the trial\nx g\n1.5 a\n2 b\n",
        "sep=;\nx;g\n1,5;a\n2;b\n",
        "\"\",\"x\",\"g\"\n\"1\",1.5,\"a\"\n\"2\",2,\"b\"\n",
        "\"x\" \"g\"\n\"1\" 1.5 \"a\"\n\"2\" 2 \"b\"\n",
        "x\tg\nfirst\t1.5\ta\nsecond\t2\tb\n",
        "x g\n1 1.5 a\n2 2 b\n",
        ",x,g\n0,1.5,a\n1,2,b\n",
        "x\tg\n1\t1.5\ta\n7\t2\tb\n",
        "\"x\",\"g\"\n\"1\",1.5,\"a\"\n\"2\",2,\"b\"\n",
        "x,g\n1,1.5,a\n2,2,b\n",
        "\"x\"\t\"g\"\n1,5\t\"a\"\n2\t\"b\"\n",
        "\"x\" \"g\"\n\"1\" 1,5 \"a\"\n\"2\" 2 \"b\"\n",
        "x g\n9 1,5 a\n4 2 b\n",
        "x|g\n1.5|a\n2|b\n",
        "# x,g\n1.5,a\n2,b\n",
        "# made today\n#x g\n1.5 a\n2 b\n",
        "x,g\n1.5,a\n# 7,c\n# dropped, see notes\n2,b\n",
        "x,g\n1.5\u00a0,\u00a0a\n2,b\n",
    };
    for (size_t i = 0; i < LENGTH(texts); i++)
        expect_table(t, read_text(t, t->subject = texts[i], NULL), "x=1.5|2 g=<a>|<b>");
}

static void cells_mean_what_they_say(struct trial *t)
{
    const char *cases[][2] = {
        {"1 2  \n3   4 \n", "V1=1|3 V2=2|4"},
        {"0\n1\n", "V1=0|1"},
        {"1,NA\n2,3\n", "V1=1|2 V2=NA|3"},
        {"1,5;2\n3;4,5\n", "V1=1.5|3 V2=2|4.5"},
        {"y\n1\n\n3\n\n", "y=1|NA|3"},
        {"A title\n\ny\n1\n2\n", "y=1|2"},
        {"body mass\n1\n2\n", "body mass=1|2"},
        {"city\nNew York\nSan Jose\nLos Angeles\n", "city=<New York>|<San Jose>|<Los Angeles>"},
        {"a,b\nu,v\n\nw,x\ny,z\n", "a=<u>|<w>|<y> b=<v>|<x>|<z>"},
        {"g,y\na,\n\nb,c\nd,e\n", "g=<a>|<b>|<d> y=NA|<c>|<e>"},
        {"a,b\n1,\nNaN,N/A\nnull,NA\n", "a=1|NA|NA b=NA|NA|NA"},
        {"g,y\n\"a,\"\"b\"\"\nc\",1\n#3,2\n", "g=<a,\"b\"\nc>|<#3> y=1|2"},
        {"tags,y\na;b,1\nc;d,2\n", "tags=<a;b>|<c;d> y=1|2"},
        {"g,y\n'=a,1\n'b,2\n", "g=<=a>|<'b> y=1|2"},
        {"d,ok\n1970-01-03,TRUE\n2024-02-29,false\n", "d=2|19782 ok=1|0"},
        {"age,class\n18-24,1st\n25-34,2nd\n", "age=<18-24>|<25-34> class=<1st>|<2nd>"},
        {"#,y\n1,2\n", "#=1 y=2"},
        {"g,y\na,1\nb,2\nTotal,7\n", "g=<a>|<b>|<Total> y=1|2|7"},
        {"g,y\na,1\nb,NA\nc,2\nTOTAL,3\n", "!:5: this row holds the total of column 'y'"},
        {"g;x;y\na;1;0,5\nb;2;1\nSum;;1,5\n", "!:4: this row holds the total of column 'y'"},
        {"x;y\n1.200,5;1\n1.300.000;2\n", "!:2: '1.200,5' in column 'x' is not a plain number"},
        {"g,y\na,1.5\nb,2\nc,4\nGesamt,7.5\n", "!:5: this row holds the total"},
        {"g,y\nAll,21\na,1\nb,2\nc,4\nd,5\ne,9\n", "!:2: this row holds the total"},
        {"g,y\na,1\nb,2\nc,6\nTotal,9\nMean,3\n", "!:5: this row holds the total"},
        {"x,y\n1,10\n2,-12\n3,11\n5,8\n11,17\n", "!:6: this row holds the total"},
        {"x,y\n1,1\n2,2\n3,3\n6,6\n", "x=1|2|3|6 y=1|2|3|6"},
        {"g,y\na,1\nb,2\na,3\nb,6\n", "g=<a>|<b>|<a>|<b> y=1|2|3|6"},
        {"g,y\na,1\nb,2\n\ng,n,y\na,1,2\n", "!:5: this row has 3 cells"},
        {"g,y\nOslo,52,100\nRome,41,800\n", "!:2: this row has 3 cells"},
        {"g,y\n1,2,5\n2,3,1\n", "!:2: this row has 3 cells"},
        {"g\ty\na\tu\t1\nb\tv\t2\na\tw\t3\n", "!:4: the rows have one cell more"},
        {"\"y\"\n\"1\" 1.5\n\"2\" 3\n", "y=1.5|3"},
        {"g,y\nA,1\n# 2,4\n#N/A,3\n", "g=<A>|<# 2>|NA y=1|4|3"},
        {"#N/A,1\n2,3\n", "V1=NA|2 V2=1|3"},
        {"#id,g\nu,v\nw,x\n", "id=<u>|<w> g=<v>|<x>"},
        {"# y\n1\n2\n# the end\n", "y=1|2"},
        {"# two values\n1\n2\n", "V1=1|2"},
        {"0,1,2\n1.5,2,3\n", "0=1.5 1=2 2=3"},
        {",0,1\n0,5,7\n1,3,9\n", "0=5|3 1=7|9"},
        {"0,1,2\n4,2,7\n", "!:1: these numbers may be a header"},
        {"0,1\n1,1\n", "V1=0|1 V2=1|1"},
        {"g,y\n12\" pipe,1\nis \"ok\" now,2\n", "g=<12\" pipe>|<is \"ok\" now> y=1|2"},
        {"\"g\" \"y\"\n\"1\" \"x6\\\"\" 1\n\"2\" \"a\\\" b\" 2\n", "g=<x6\">|<a\" b> y=1|2"},
        {"g,y\n\"c:\\\",1\n", "g=<c:\\> y=1"},
        {"g,y\n\"a\" b,1\n\"c\",2\n", "!:2: a quote"},
        {"x\ty\n1,234\t1\n2,345\t2\n", "!not a plain number"},
        {"y,z\n1,NULL\nnan,n/a\n#N/A,<NA>\n\\N,2\n", "y=1|NA|NA|NA z=NA|NA|NA|2"},
        {"a,t,c,i\n<25,10am,1A,\"(0,5]\"\n65+,2 PM,1B,\"(5,9]\"\n",
         "a=<<25>|<65+> t=<10am>|<2 PM> c=<1A>|<1B> i=<(0,5]>|<(5,9]>"},
        {"g,h\n6-MP,1-1.5l\n", "g=<6-MP> h=<1-1.5l>"},
        {"x\n5kg\n6kg\n", "!not a plain number"},
        {"x\n<0.1\n2\n3\n", "!:2: '<0.1'"},
        {"t\n1970-01-02T06:00\n1970-01-02 18:00:00.0Z\n1970-01-02T01:30:00-04:30\n1970-01-01\n",
         "t=1.25|1.75|1.25|0"},
        {"t\n1970-01-02 25:00\n", "!looks like a date"},
        {"g,y\ne\u0301 a,1\n\u00e9\u00a0a,2\n", "g=<\u00e9 a>|<\u00e9 a> y=1|2"},
        {"g\n\u00c9t\u00e9\n\u00e9t\u00e9\n", "!differ only in case"},
        {"g\nab\na\u200bb\n", "!differ only in case or spacing"},
        {"g,y\na,1\ncaf\xe9,2\n", "!:3: this is not UTF-8"},
        {"caf\xe9,y\na,1\n", "!:1: this is not UTF-8"},
        {"{\"y\": 1}\n", "!JSON"},
        {"[\n  {\n    \"y\": 1\n  }\n]\n", "!JSON"},
        {"\x1f\x8b\x08", "!gzip -dc"},
        {"PK\3\4", "!xlsx"},
        {"", "!the input is empty"},
        {"x,y\n", "!no rows"},
        {"x,y\n1,2\n3\n", "!:3: this row has 1 cell"},
        {"x,y\n1,2,3\n4,5,6\n", "!:2: this row has 3 cells"},
        {"a,b,c\nu,v\nw,x\n", "!:2: this row has 2 cells"},
        {"y\n1,5\n2,5\n", "!:2: this row has 2 cells"},
        {"x,y\n1,\"2\n3,4\n", "!:2: a quote"},
        {"x,x\n1,2\n", "!two columns are named 'x'"},
        {"x\n1\n2\noops\n", "!:4: 'oops' in column 'x' is not a number"},
        {"x\n1\nInf\n", "!:3: 'Inf'"},
        {"x\n5 kg\n6 kg\n", "!:2: '5 kg' in column 'x' is not a plain number"},
        {"x\n$5\n$6\n", "!not a plain number"},
        {"x,y\n\"1,234\",1\n\"2,345\",2\n", "!not a plain number"},
        {"x;y\n1.234;1,5\n2.345;2\n", "!may separate thousands"},
        {"x;y\n1.5;1\n2,5;2\n", "!:3: '2,5'"},
        {"d\n01/02/2024\n03/04/2024\n", "!looks like a date"},
        {"d,y\n2 Jan 2024,1\n3 Feb 2024,2\n", "!looks like a date"},
        {"d\n2023-02-28\n2023-02-29\n", "!:3: '2023-02-29'"},
        {"g\nmale\nfemale\nMale\n", "!:4: 'male' and 'Male'"},
        {"g,y\na b,1\na  b,2\n", "!differ only in case or spacing"},
        {"g\n007\n7\n12E999\n", "!factor()"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_table(t, read_text(t, t->subject = cases[i][0], NULL), cases[i][1]);
}

static void corpora_are_tables_or_text(struct trial *t)
{
    const char *cases[][2] = {
        {"doc,word\n1,a\n2,b\n", "doc=1|2 word=<a>|<b>"},
        {"The news\n\ndoc,word\n1,a\n2,b\n", "doc=1|2 word=<a>|<b>"},
        {"sep=;\ndoc;word\n1;a\n2;b\n", "doc=1|2 word=<a>|<b>"},
        {"The news today\n\ndoc word count\n1 a 2\n2 b 3\n", "doc=1|2 word=<a>|<b> count=2|3"},
        {"a b\nword doc\n", "doc=1|1|2|2 word=<a>|<b>|<word>|<doc>"},
        {"a,\u00a0b\nc\u00a0d\n", "doc=1|1|2|2 word=<a>|<b>|<c>|<d>"},
        {"id,term\n1,a\n", "!looks like a table"},
        {"The news\nid,term\n1,a\n1,b\n2,a\n", "!looks like a table"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        char path[32];
        scratch_file(path, t->subject = cases[i][0]);
        expect_table(t, table_read_corpus(path, false, NULL, &t->status), cases[i][1]);
    }
}

static void options_take_effect(struct trial *t)
{
    struct table_options named = {.names = "u, v"}, coded = {.na = "-999,?"};
    expect_table(t, read_text(t, "1 2\n3 4\n", &named), "u=1|3 v=2|4");
    expect_table(t, read_text(t, "x,y\n3,4\n", &named), "u=3 v=4");
    expect_table(t, read_text(t, "a,1\nb,2\n", &named), "u=<a>|<b> v=1|2");
    expect_table(t, read_text(t, "a,NA\nb,2\n", &named), "u=<a>|<b> v=NA|2");
    expect_table(t, read_text(t, "a,b\nc,d\n", &named), "u=<a>|<c> v=<b>|<d>");
    expect_table(t, read_text(t, "1,2,3\n", &named), "!2 names");
    expect_table(t, read_text(t, "x,g\n-999.0,NA\n?,EU\n1,\n", &coded), "x=NA|NA|1 g=<NA>|<EU>|NA");

    struct table_options declared = {.levels = {1, (const char *[]){"g=1,\"a,b\""}}};
    expect_table(t, read_text(t, "g,y\n\"a,b\",1\n1,2\n", &declared), "g=<a,b>|<1> y=1|2");
    expect_table(t, read_text(t, "g\n1\n2\n", &declared), "!:3: '2' is not a declared level");
    expect_table(t, read_text(t, "h\n1\n", &declared), "!no column 'g'");
}

static void levels_are_ordered(struct trial *t)
{
    struct table_options options = {.levels = {1, (const char *[]){"o=low,medium,high"}}};
    struct table *table = read_text(t,
                                    "n,w,o,b\n10,pear,high,TRUE\n007,Fig,low,True\n7,apple,low,NA\n"
                                    "12E999,pear,low,TRUE\n9,pear,low,TRUE\n",
                                    &options);
    REQUIRE(t, table);
    const char *wanted[] = {"007 7 9 10 12E999", "apple Fig pear", "low medium high", "FALSE TRUE"};
    const int first_codes[] = {3, 2, 2, 1};
    for (size_t j = 0; j < LENGTH(wanted); j++) {
        struct labels labels;
        t->subject = wanted[j];
        REQUIRE(t, table_labels(t->arena, table, j, &labels, &t->status));
        EXPECT(t, text_equal(strings_join(t->arena, &labels.levels, " ", SIZE_MAX), wanted[j]));
        EXPECT(t, labels.codes[0] == first_codes[j] && labels.declared == (j == 2));
    }
    table_free(table);
}

static void accents_sort_with_their_letters(struct trial *t)
{
    struct table *table = read_text(t, "g\nZ\u00fcrich\nsucc\u00e8s\n\u00e9chec\nFig\n", NULL);
    struct labels labels;
    REQUIRE(t, table && table_labels(t->arena, table, 0, &labels, &t->status));
    EXPECT(t, text_equal(strings_join(t->arena, &labels.levels, " ", SIZE_MAX),
                         "\u00e9chec Fig succ\u00e8s Z\u00fcrich"));
    table_free(table);
}

static void one_label_is_never_two_groups(struct trial *t)
{
    static const struct {
        const char *labels;
        bool fine, fine_as_written;
    } cases[] = {{"g=308,308.0", false, false},
                 {"g=100000,1e+05,a", false, false},
                 {"g=1234567890123456789,1234567890123456789.0", false, false},
                 {"g=007,7", false, true},
                 {"g=a,A", false, true},
                 {"g=ctrl,ctrl.", false, true},
                 {"g=007,7,b", true, true},
                 {"g=1E5,10E4,0,0.5", true, true},
                 {"g=1234567890123456789,1234567890123456788", true, true}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        t->subject = cases[i].labels;
        struct table *table =
            table_from_values(&(struct strings){1, &t->subject}, NULL, &t->status);
        struct labels labels;
        REQUIRE(t, table && table_labels(t->arena, table, 0, &labels, &t->status));
        EXPECT(t, table_check_spellings(table, 0, &labels, false, &t->status) == cases[i].fine);
        EXPECT(t, table_check_spellings(table, 0, &labels, true, &t->status) ==
                      cases[i].fine_as_written);
        table_free(table);
    }
}

static void names_match_exactly_or_uniquely(struct trial *t)
{
    struct table *table = read_text(t, "Height,ab,AB,A\u0302ge\n1,2,3,4\n", NULL);
    REQUIRE(t, table);
    EXPECT(t, table_find(table, "height") == 0 && table_find(table, "AB") == 2);
    EXPECT(t, table_find(table, "Ab") == -1 && table_find(table, "\u00e2ge") == 3);
    EXPECT(t, table_require(table, "hieght", &t->status) == -1);
    EXPECT(t, strstr(t->status.message, "did you mean 'Height'"));
    table_free(table);
}

static void rows_keep_their_numbers(struct trial *t)
{
    struct table *table = read_text(t, "# note\nx,y,z\nNA,1,1\n2,2,NA\n\n3,,3\n4,4,4\n", NULL);
    REQUIRE(t, table);
    size_t n_rows;
    size_t *rows = table_complete_rows(t->arena, table, 2, (size_t[]){0, 1}, &n_rows, &t->status);
    struct table *subset = table_subset(table, n_rows, rows);
    table_free(table);
    EXPECT(t, table_row_number(subset, 0) == 2 && table_row_number(subset, 1) == 4);
    EXPECT(t, text_equal(strrchr(table_where(t->arena, subset, 1), ':'), ":7"));
    expect_table(t, subset, "x=2|4 y=2|4 z=NA|4");
}

static void tables_are_built_in_memory(struct trial *t)
{
    struct strings values = {3, (const char *[]){"n=10", "y=1,NA,3", "g=a,b,a"}};
    struct table *table = table_from_values(&values, NULL, &t->status);
    REQUIRE(t, table);
    EXPECT(t, table_is_constant(table, 0) && !table_is_constant(table, 1));
    EXPECT(t, !table_add_values(table, &(struct strings){1, (const char *[]){"n=1"}}, &t->status));
    EXPECT(t,
           !table_add_values(table, &(struct strings){1, (const char *[]){"m=1,2"}}, &t->status));
    table_set_numbers(table, "y", (double[]){0.1 + 0.2, NAN, -1});
    table_set_labels(table, "h", (const char *[]){"NA", NULL, "u"});
    expect_table(t, table, "n=10|10|10 y=0.30000000000000004|NA|-1 g=<a>|<b>|<a> h=<NA>|NA|<u>");
}

static void a_header_leads_back_to_the_data(struct trial *t)
{
    char path[] = "/tmp/bda-test-XXXXXX";
    int descriptor = mkstemp(path);
    dprintf(descriptor, "1,\"a,b\",x\n?,c,y\n3,c,z\n");
    close(descriptor);
    struct table_options options = {"y,g,unused", "?",
                                    .levels = {1, (const char *[]){"g=c,\"a,b\""}}};
    struct table *table = table_read(path, &options, &t->status);
    REQUIRE(t, table);
    EXPECT(t, table_add_values(table, &(struct strings){1, (const char *[]){"k=2"}}, &t->status));
    struct header header = {.arena = t->arena};
    table_record(table, &header);
    expect_table(t, table_recall(&header, NULL, (struct acceptance){0}, &t->status),
                 describe(t, table));
    unlink(path);
    expect_table(t, table_recall(&header, NULL, (struct acceptance){0}, &t->status),
                 "!-d FILE, or fit with -E");

    struct table *used = table_subset(table, 2, (size_t[]){0, 2});
    table_embed(used, 2, (size_t[]){0, 1}, &header);
    table_free(used);
    table_free(table);
    table = table_recall(&header, NULL, (struct acceptance){0}, &t->status);
    EXPECT(t, table && table_row_number(table, 1) == 3);
    expect_table(t, table, "y=1|3 g=<a,b>|<c> k=2|2");
}

/* Lines and quoted cells fall across every edge of the read buffer. */
static void long_files_are_read_whole(struct trial *t)
{
    enum { N_ROWS = 30000 };
    char *text = NEW(t->arena, char, 32 * (size_t)N_ROWS), *end = stpcpy(text, "i,g\r\n");
    for (int i = 0; i < N_ROWS; i++)
        end += sprintf(end, "%d,\"g\n%d\"\r\n", i, i % 100);
    struct table *table = read_text(t, text, NULL);
    REQUIRE(t, table && table->n_rows == N_ROWS);
    const double *values = table_numbers(t->arena, table, 0, &t->status);
    struct labels labels;
    REQUIRE(t, values && table_labels(t->arena, table, 1, &labels, &t->status));
    for (int i = 0; i < N_ROWS; i++)
        REQUIRE(t, values[i] == i && labels.codes[i] == labels.codes[i % 100]);
    EXPECT(t, labels.levels.count == 100);
    table_free(table);
}

/* Cells of every length, so that separators fall at every place in a span of the search. */
static void cells_of_any_length_are_whole(struct trial *t)
{
    enum { N_ROWS = 140 };
    struct strings lines = text_split(t->arena, "g,x,h", '\n');
    for (int i = 1; i <= N_ROWS; i++)
        strings_add(t->arena, &lines, text_format(t->arena, "%0*d,%d,%0*d", i, 0, i, i / 2 + 1, 0));
    struct table *table = read_text(t, strings_join(t->arena, &lines, "\n", SIZE_MAX), NULL);
    struct labels g, h;
    const double *x = table ? table_numbers(t->arena, table, 1, &t->status) : NULL;
    REQUIRE(t, x && table_labels(t->arena, table, 0, &g, &t->status) &&
                   table_labels(t->arena, table, 2, &h, &t->status));
    for (size_t i = 1; i <= N_ROWS; i++)
        EXPECT(t, x[i - 1] == i && strlen(g.levels.items[g.codes[i - 1]]) == i &&
                      strlen(h.levels.items[h.codes[i - 1]]) == i / 2 + 1);
    table_free(table);
}

const struct test tests[] = {TEST(layout_changes_nothing),
                             TEST(cells_mean_what_they_say),
                             TEST(corpora_are_tables_or_text),
                             TEST(options_take_effect),
                             TEST(levels_are_ordered),
                             TEST(accents_sort_with_their_letters),
                             TEST(one_label_is_never_two_groups),
                             TEST(names_match_exactly_or_uniquely),
                             TEST(rows_keep_their_numbers),
                             TEST(tables_are_built_in_memory),
                             TEST(a_header_leads_back_to_the_data),
                             TEST(long_files_are_read_whole),
                             TEST(cells_of_any_length_are_whole),
                             {0}};
