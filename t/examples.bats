#!/usr/bin/env bats
# Every example in the README, the man pages and --help runs.

load helpers

run_script() {
    cp "$DATA"/*.csv .
    ln -s . data
    [[ -s script ]]
    bash -e -o pipefail script </dev/null >output
}

@test "the README's examples" {
    sed -n 's/^    \$ //p' "$ROOT/README" >script
    run_script
}

@test "the examples in the man pages" {
    for page in "$ROOT"/man/*; do
        grep -q '^\.Sh EXAMPLES' "$page" || [[ $page != *.1 ]] || false
        echo "$page"
        mkdir "${page##*/}"
        awk '/^\.Sh/ { examples = $2 == "EXAMPLES" }
             /^\.Ed/ { shown = 0 }
             shown { gsub(/\\&/, ""); gsub(/\\\(aq/, "\047"); gsub(/\\\(ti/, "~"); gsub(/\\\(ha/, "^")
                     gsub(/\\\(ga/, "`"); gsub(/\\-/, "-"); gsub(/\\e/, "\\"); print }
             examples && /^\.Bd -literal/ { shown = 1 }
             END { print ":" }' "$page" >"${page##*/}/script"
        (cd "${page##*/}" && run_script)
    done
}

@test "the table for users of brms" {
    sed '1s/.*/y,x,g/' "$DATA/sleep.csv" | awk -F, -v OFS=, 'NR > 1 { $1 = int($1 / 10) } NR <= 60' >d.csv
    cp d.csv new.csv
    priors='Intercept ~ normal(30, 10); b ~ normal(0, 2); sigma ~ exponential(0.2)'
    bdasample -n 250 --seed 1 "y ~ x + (1 | g); $priors; sd ~ exponential(0.2)" d.csv >fit
    bdasample -n 250 --seed 1 "y ~ x; $priors" d.csv >other
    sed -n 's/.* Ta Li "\(bda.*\)"$/\1/p' "$ROOT/man/bda.7" >script
    run_script
}

@test "each tool has a page, a version, and help that ends with examples that run" {
    for source in "$ROOT"/cmd/*; do
        tool=$(basename "$source")
        echo "$tool"
        [[ -f $ROOT/man/$tool.1 ]]
        [[ $("$tool" --version) == "$tool (bda) "[0-9]* ]]
        mkdir "$tool"
        "$tool" --help | sed '1,/^Examples:$/d' >"$tool/script"
        (cd "$tool" && run_script)
    done
}

@test "each option in a tool's help is in its page" {
    for source in "$ROOT"/cmd/*; do
        tool=$(basename "$source")
        for option in $("$tool" --help | sed -nE 's/^  (-., |    )--([a-z0-9-]+).*/\2/p'); do
            [[ $option == help || $option == version ]] ||
                grep -qE "Fl (-|Fl )$option( |$)" "$ROOT/man/$tool.1" ||
                { echo "$tool --$option" && false; }
        done
    done
}
