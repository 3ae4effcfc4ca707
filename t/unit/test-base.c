#include "expect.h"

#include "base/hash.h"
#include "base/parallel.h"
#include "base/processors.h"
#include "base/text.h"
#include "scratch.h"

#include <gsl/gsl_cdf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static void normals_follow_their_cdf(struct trial *t)
{
    enum { N = 400000, BINS = 20 };
    double counts[BINS] = {0}, lag_product = 0, previous = 0;
    for (size_t i = 0; i < N; i++) {
        double x = random_normal(&t->random);
        counts[(size_t)(BINS * gsl_cdf_ugaussian_P(x))]++;
        lag_product += x * previous;
        previous = x;
    }
    double expected = (double)N / BINS;
    for (size_t bin = 0; bin < BINS; bin++)
        EXPECT_NEAR(t, counts[bin], expected, 4 * sqrt(expected));
    EXPECT_NEAR(t, lag_product / sqrt(N), 0, 4);
}

static void streams_depend_on_key_and_number(struct trial *t)
{
    struct random streams[] = {random_stream(1, 2), random_stream(1, 2), random_stream(2, 1),
                               random_stream(1, 3)};
    uint64_t first = random_bits(&streams[0]);
    EXPECT(t, random_bits(&streams[1]) == first);
    EXPECT(t, random_bits(&streams[2]) != first);
    EXPECT(t, random_bits(&streams[3]) != first);
}

static void index_numbers_keys_in_order(struct trial *t)
{
    struct index *index = index_new(t->arena);
    for (size_t i = 0; i < 3000; i++) {
        size_t key = i % 1000 * 7;
        EXPECT(t, index_add(index, &key, sizeof key) == i % 1000);
    }
    EXPECT(t, index_count(index) == 1000);
    EXPECT(t, index_find(index, "absent", 6) == -1);
}

static void suggestions_are_near_or_absent(struct trial *t)
{
    struct suggestion near = {.wanted = "gausian"}, far = {.wanted = "zzz"};
    const char *names[] = {"poisson", "gaussian", "gamma"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        suggestion_offer(&near, names[i]);
        suggestion_offer(&far, names[i]);
    }
    EXPECT(t, strstr(suggestion_text(&near), "'gaussian'"));
    EXPECT(t, text_equal(suggestion_text(&far), ""));
}

static void controls_are_stripped(struct trial *t)
{
    char text[] = "a\033[31m\xc2\x9b\xc3\xa4\tb";
    text_strip_controls(text);
    EXPECT(t, text_equal(text, "a[31m\xc3\xa4 b"));
}

static void count_job(void *context, size_t job, size_t worker)
{
    ((int *)context)[job] += worker < 3;
}

static void every_job_runs_once(struct trial *t)
{
    int runs[100] = {0};
    parallel_for(LENGTH(runs), 3, count_job, runs);
    parallel_limit(3);
    parallel_for_idle(LENGTH(runs), count_job, runs);
    for (size_t i = 0; i < LENGTH(runs); i++)
        EXPECT(t, runs[i] == 2);
}

static void the_tightest_quota_counts(struct trial *t)
{
    static const char *const files[][2] = {
        {"cpu.max", "250000 100000\n"},           {"job", NULL},
        {"job/cpu.max", "max 100000\n"},          {"cpu", NULL},
        {"cpu/cpu.cfs_quota_us", "-1\n"},         {"cpu/job", NULL},
        {"cpu/job/cpu.cfs_quota_us", "100000\n"}, {"cpu/job/cpu.cfs_period_us", "50000\n"}};
    char mounts[] = "/tmp/bda-test-XXXXXX", groups[32];
    REQUIRE(t, mkdtemp(mounts));
    for (size_t i = 0; i < LENGTH(files); i++) {
        const char *path = text_format(t->arena, "%s/%s", mounts, files[i][0]);
        FILE *file = files[i][1] ? fopen(path, "w") : NULL;
        REQUIRE(t, file ? fputs(files[i][1], file) >= 0 && !fclose(file) : !mkdir(path, S_IRWXU));
    }
    EXPECT(t, processors_quota(scratch_file(groups, "0::/job\n"), mounts) == 3);
    EXPECT(t, processors_quota(scratch_file(groups, "3:cpuset:/\n2:cpu,cpuacct:/job/a\n"),
                               mounts) == 2);
    EXPECT(t, isinf(processors_quota(scratch_file(groups, "2:cpu:/\n"), mounts)));
    for (size_t i = LENGTH(files); i--;)
        remove(text_format(t->arena, "%s/%s", mounts, files[i][0]));
    remove(mounts);
}

const struct test tests[] = {
    TEST(normals_follow_their_cdf),    TEST(streams_depend_on_key_and_number),
    TEST(index_numbers_keys_in_order), TEST(suggestions_are_near_or_absent),
    TEST(controls_are_stripped),       TEST(every_job_runs_once),
    TEST(the_tightest_quota_counts),   {0},
};
