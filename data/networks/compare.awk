# A line for each pair of bdascore's tables, out/SET+METHOD.log_lik and .calibration.

function show(score) {
    return score in value ? sprintf("%.3f", value[score]) : "NA"
}

function finish() {
    printf layout, part[2], part[3], show("log_score"), show("se"), show("coverage"), show("ece")
    split("", value)
}

BEGIN {
    layout = "%-9s %-11s %9s %6s %9s %6s\n"
    printf layout, "data", "method", "log_score", "se", "coverage", "ece"
}

FNR == 1 && FILENAME ~ /log_lik$/ {
    if (NR > 1)
        finish()
    split(FILENAME, part, /[\/+.]/)
}

$1 == "log_score" { value["se"] = $3 }

{ value[$1] = $2 }

END { finish() }
