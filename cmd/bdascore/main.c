#include "bdascore/scorecard.h"
#include "cli/flags.h"
#include "io/draws.h"
#include "io/number.h"

enum { MOST_BINS = 10000 };

static const struct manual manual = {
    .name = "bdascore",
    .usage = "[OPTION...] [DRAWS...]\n"
             "-y COLUMN (--prob LIST | --mean COLUMN [--sd COLUMN]) [OPTION...] [TABLE]",
    .summary = "Score predictions against their outcomes, and recalibrate them. Reads the draws\n"
               "that bdapredict writes, or a table of probabilities or of means and sds.",
    .details = "What is scored depends on what was predicted:\n"
               "  classes               log_score brier accuracy ece\n"
               "  responses             crps rmse coverage width\n"
               "  means                 rmse; with sds, also the responses' and log_score\n"
               "  log likelihoods       log_score",
    .examples = "awk 'NR == 1 || NR % 10 == 0' wells.csv > test.csv\n"
                "awk 'NR % 10' wells.csv > train.csv\n"
                "bdasample 'switched ~ arsenic' -f bernoulli train.csv |\n"
                "    bdapredict --new test.csv --type mean | tee test.draws | bdascore\n"
                "bdascore --reliability test.draws\n"
                "printf 'rain,p\\n1,0.9\\n0,0.2\\n0,0.6\\n' | bdascore -y rain --prob p",
};

struct settings {
    struct forecast_source source;
    const char *probabilities, *calibration;
    bool pointwise, reliability, temper, conformal;
    size_t n_bins;
    enum report_format format;
};

static bool check_settings(struct tool *tool, const struct settings *s)
{
    const struct forecast_source *source = &s->source;
    struct status *status = &tool->status;
    if (!(source->level > 0 && source->level < 1))
        return MISUSE(status, "--level must be between 0 and 1");
    if (s->n_bins > MOST_BINS)
        return MISUSE(status, "--bins is limited to %d", MOST_BINS);
    if (source->observed && (!s->probabilities == !source->mean || tool->operands.count > 1))
        return MISUSE(status, "-y needs one table, and either --prob or --mean");
    if (s->conformal && !s->calibration)
        return MISUSE(status, "--conformal needs predictions of other rows, in --calibration FILE");
    const struct idle_rule rules[] = {
        {"prob,mean,names,na,levels", !source->observed, "without -y"},
        {"data,partial", source->observed, "on a table"},
        {"sd", !source->mean, "without --mean"},
        {"logits", !s->probabilities, "without --prob"},
        {"calibration", !s->temper && !s->conformal, "without --temperature or --conformal"},
        {"reliability,bins", s->pointwise, "with --pointwise"},
        {"conformal", s->reliability, "with --reliability"},
    };
    return tool_refuse_idle(tool, LENGTH(rules), rules);
}

static bool check_forecasts(struct tool *tool, const struct settings *s, const struct forecasts *f)
{
    size_t n_unknown = 0;
    for (size_t row = 0; row < f->n_rows; row++)
        n_unknown += !forecast_has_outcome(f, row);
    if (n_unknown == f->n_rows && !s->pointwise)
        return FAIL(&tool->status, "%s: no row has an outcome\n--pointwise shows the forecasts",
                    f->name);
    if (n_unknown)
        note(&tool->status, "%zu of the %zu rows have no outcome to score", n_unknown, f->n_rows);
    if (f->in_sample)
        note(&tool->status, "the model was fitted to these rows, which flatters it; see bdaloo");
    else if (s->temper && !s->calibration)
        note(&tool->status, "the temperature is fitted to the rows that it is scored on");
    const struct idle_rule rules[] = {
        {"reliability,bins,temperature", f->kind != FORECAST_CLASSES,
         "except on probabilities of classes"},
        {"conformal", f->kind == FORECAST_DENSITY, "on log likelihoods"},
        {"level", !f->lower && !s->conformal, "where there are no intervals or sets"},
    };
    return tool_refuse_idle(tool, LENGTH(rules), rules);
}

static bool load(struct tool *tool, const struct forecast_source *source,
                 const struct strings *paths, struct forecasts *forecasts)
{
    const char *path = paths->count ? paths->items[0] : NULL;
    if (!tool_has_input(tool, path))
        return false;
    return source->observed
               ? forecasts_from_table(tool->arena, source, path, forecasts, &tool->status)
               : forecasts_from_draws(tool->arena, source, paths, forecasts, &tool->status);
}

static bool run(struct tool *tool, struct settings *s)
{
    struct arena *arena = tool->arena;
    struct forecasts forecasts, held;
    struct recalibration found;
    if (s->probabilities)
        s->source.probabilities = text_split(arena, s->probabilities, ',');
    s->source.unobserved = s->pointwise && s->calibration;
    if (!check_settings(tool, s) || !load(tool, &s->source, &tool->operands, &forecasts) ||
        !check_forecasts(tool, s, &forecasts))
        return false;
    s->source.data_path = NULL;
    s->source.unobserved = false;
    if ((s->calibration && !load(tool, &s->source, &(struct strings){1, &s->calibration}, &held)) ||
        !forecasts_recalibrate(arena, &forecasts, s->calibration ? &held : &forecasts, s->temper,
                               s->conformal ? s->source.level : 0, &found, &tool->status))
        return false;
    struct report report = s->pointwise ? scorecard_rows(arena, &forecasts, &found)
                           : s->reliability
                               ? scorecard_bins(arena, &forecasts, s->n_bins)
                               : scorecard_summary(arena, &forecasts, &found, s->n_bins);
    report_write(&report, s->format, tool->out);
    return true;
}

int main(int argc, char **argv)
{
    struct settings s = {.source = {.level = 0.9}, .n_bins = 10};
    struct forecast_source *source = &s.source;
    const struct flag flags[] = {
        {"level", 0, "P", "of intervals and sets (default: 0.9)", flag_real, &source->level},
        {"pointwise", 0, NULL, "show each row's forecast and scores", flag_switch, &s.pointwise},
        {"reliability", 0, NULL, "show how often each bin of probabilities came true", flag_switch,
         &s.reliability},
        {"bins", 0, "N", "for that and for ece (default: 10)", flag_positive, &s.n_bins},
        {"temperature", 0, NULL, "first rescale the probabilities by the best temperature",
         flag_switch, &s.temper},
        {"conformal", 0, NULL, "give split-conformal intervals or sets", flag_switch, &s.conformal},
        {"calibration", 0, "FILE", "predictions of other held-out rows, for those two", flag_text,
         &s.calibration},
        {"data", 'd', "FILE", "the rows that the draws predict, if they have moved", flag_text,
         &source->data_path},
        PARTIAL_FLAG(&source->partial),
        {"observed", 'y', "COLUMN", "read a table, whose outcomes these are", flag_text,
         &source->observed},
        {"prob", 0, "LIST", "its probability of success, or a column for each class", flag_text,
         &s.probabilities},
        {"logits", 0, NULL, "those are log odds", flag_switch, &source->logits},
        {"mean", 0, "COLUMN", "its predicted means", flag_text, &source->mean},
        {"sd", 0, "COLUMN", "their normal predictive sds", flag_text, &source->sd},
        TABLE_FLAGS(&source->table),
        FORMAT_FLAG(&s.format),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &s);
    return tool_finish(&tool);
}
