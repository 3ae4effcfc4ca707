#include "cli/flags.h"
#include "cli/tool.h"
#include "flow/derive.h"

#include <string.h>
#include <unistd.h>

static const struct manual manual = {
    .name = "bdacalc",
    .usage = "[OPTION...] 'NAME = EXPRESSION'... [FILE...]\n"
             "[OPTION...] --where CONDITION [FILE...]",
    .summary = "Add variables to draws, and keep the draws that meet a condition. An expression\n"
               "may use the variables before it.",
    .details =
        "The name of an indexed variable stands for all its elements; r[1,*] and r[2:5] for\n"
        "some. Arithmetic on them goes element by element. Within each draw:\n"
        "  sum prod mean var sd min max median quantile log_sum_exp any all\n"
        "  which_min which_max rank cumsum softmax\n"
        "For each distribution, as in normal_lpdf(x, 0, 1): _lpdf _lpmf _cdf _lcdf _lccdf",
    .examples = "bdasample 'weight ~ group' plants.csv > fit.draws\n"
                "bdacalc 'gain = b_group[trt2] / b_Intercept' 'large = gain > 0.1' fit.draws |\n"
                "    bdadiag -V gain,large\n"
                "bdacalc 'best = b_group == max(b_group)' fit.draws | bdadiag -V best\n"
                "bdacalc --where 'sigma < 0.7' fit.draws | bdadiag --stats mean,sd",
};

/* An operand is a file if there is such a file, or if it could only be meant as one. */
static bool is_file(const char *operand)
{
    return text_equal(operand, "-") || !strpbrk(operand, "=<>()+*^&|!~ ") ||
           access(operand, F_OK) == 0;
}

static bool run(struct tool *tool, struct derive_request *request)
{
    for (size_t i = 0; i < tool->operands.count; i++) {
        const char *operand = tool->operands.items[i];
        strings_add(tool->arena, is_file(operand) ? &request->paths : &request->definitions,
                    operand);
    }
    if (!request->definitions.count && !request->conditions.count)
        return tool_usage(tool, "give 'NAME = EXPRESSION', or --where");
    return tool_has_input(tool, request->paths.count ? request->paths.items[0] : NULL) &&
           derive(tool->arena, request, tool->out, &tool->status);
}

int main(int argc, char **argv)
{
    struct derive_request request = {0};
    const struct flag flags[] = {
        {"where", 'w', "CONDITION", "keep only the draws in which this holds", flag_list,
         &request.conditions},
        PARTIAL_FLAG(&request.partial),
        {0},
    };
    struct tool tool;
    if (tool_start(&tool, &manual, flags, argc, argv))
        run(&tool, &request);
    return tool_finish(&tool);
}
