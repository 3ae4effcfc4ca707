#!/usr/bin/env bats
# What the reader passes over is told, and a fit finds its data again.

load helpers

@test "no line that could be data is passed over in silence" {
    rows 'Site,Oslo//g,x,y/a,1,2/b,2,5' >d.csv
    refuses 0 'passed over a title of 1 line' bdafit 'y ~ 1' d.csv
    rows 'x,y/1,2/# 3,4/2,5' >d.csv
    refuses 0 'd.csv:3: this line is left out' bdafit 'y ~ 1' d.csv
    rows 'g,y/a,2/# b,4/c,5' >d.csv
    refuses 0 'd.csv:3: this line starts with #' bdafit 'y ~ 1' d.csv
    rows 'x y/a 1 2/b 2 5' >d.csv
    refuses 0 'taken for its name' bdafit 'y ~ 1' d.csv
    rows 'a,1/b,2/c,4' >d.csv
    refuses 0 'taken for the header' bdafit 'a == "b" ~ 1' -f bernoulli d.csv
    rows '2019,2020/1.5,2/3,7' >d.csv
    refuses 0 'could be a header' bdadiag d.csv
}

@test "each tool that parts rows into groups refuses one label in two spellings" {
    rows 'y,g/1,308/2,308.0/4,309/7,309' >d.csv
    for model in 'y ~ (1 | g)' 'y ~ factor(g)' 'y ~ normal(m[g], 1); m[g] ~ normal(0, 9)'; do
        refuses 1 "d.csv:3: '308.0' and '308'" bdafit "$model" d.csv
    done
    bdafit 'y ~ 1' d.csv >fit.draws
    refuses 1 'are one number' bdaloo --group g fit.draws
    refuses 1 'are one number' bdacheck --by g fit.draws
    bdafit --levels g=308,308.0,309 'y ~ g' d.csv >/dev/null
}

@test "a label predicts alike however its accents and spaces are encoded" {
    printf 'y,g\n1,e\xcc\x81 a\n2,\xc3\xa9\xc2\xa0a\n8,b\n9,b\n' >d.csv
    bdafit 'y ~ g' d.csv >fit.draws
    for label in $'\xc3\xa9 a' $'e\xcc\x81\xc2\xa0a'; do
        near "$(bdapredict -t mean -v "g=$label" --summary fit.draws | cell 1 mean)" 1.5 0.5
    done
}

@test "times are fractions of a day, in fits, series and grids" {
    simulate at,y 'for (h = 0; h < 24; h++) print sprintf("2024-03-01T%02d:00:00Z", h), h / 12 + z() / 100'
    bdasample 'y ~ at' d.csv >fit.draws
    near "$(of median b_at <fit.draws)" 2 0.03
    bdapredict -t mean --grid at --summary fit.draws | grep '^2,2024-03-01 00:28:10,'
    refuses 0 'steps of 0.0416667' bdasample -n 10 'y ~ ar(at)' d.csv
}

@test "a fit finds its data from any folder, past other files of that name" {
    mkdir -p project/{data,fits} other/data
    cp "$DATA/plants.csv" project/data/d.csv
    head -n 21 "$DATA/plants.csv" >other/data/d.csv
    (cd project && bdafit 'weight ~ group' data/d.csv | cat >fits/below)
    (cd project/data && bdafit 'weight ~ group' d.csv >../fits/aside)
    mv project moved
    cd other
    for fit in ../moved/fits/{below,aside}; do
        bdadraws --thin 2 <"$fit" | bdapredict --summary | cell 30 row
        bdacalc 'x = 1' "$fit" >copy
        (cd / && bdapredict --summary "$OLDPWD/copy" | cell 30 row)
    done
}

@test "rows that were added leave a fit as it was, and changed ones are refused" {
    cp "$DATA/plants.csv" d.csv
    bdafit 'weight ~ group' d.csv >fit.draws
    bdaloo fit.draws >before
    printf '4.4,new\nhalf a ro' >>d.csv
    bdaloo fit.draws 2>notes | same - <(cat before)
    grep -q 'd.csv has grown' notes
    sed -i '2s/^/1/' d.csv
    refuses 1 'values differ' bdaloo fit.draws
}

@test "predictions are scored by outcomes that came later" {
    rows 'x,y/1,1/2,2.1/3,2.9/4,4' >d.csv
    bdafit 'y ~ x' d.csv >fit.draws
    for first in 'x/5/6' 'x,y/5,NA/6,NA' 'x,y/5,6/6,NA'; do
        rows "$first" >new.csv
        bdapredict -t mean --new new.csv fit.draws >predicted
        rows 'y,x/6,5/7,6/8,7' >new.csv
        near "$(bdascore predicted | cell rmse estimate)" 1.1 0.15
        rows 'y,x/6,5/7,9' >new.csv
        refuses 1 'values differ' bdascore predicted
    done
}

@test "piped data serve several fits, by way of TMPDIR" {
    for model in 1 group; do
        bdafit "weight ~ $model" < <(cat "$DATA/plants.csv") >"$model.draws"
    done
    [[ $(bdaloo -d - 1.draws group.draws < <(cat "$DATA/plants.csv") | cell group.draws n) == 30 ]]
    TMPDIR=absent refuses 1 'temporary file in absent' bdaloo -d <(cat "$DATA/plants.csv") 1.draws group.draws
}

@test "chain and iteration columns are known in any case" {
    simulate Chain,Iteration,mu 'for (i = 0; i < 200; i++) print i % 2 + 1, int(i / 2) + 1, 9 * (i % 2) + z()'
    near "$(of rhat mu <d.csv)" 1.8 0.1
}

@test "a name that holds # is quoted, and escape codes reach no terminal" {
    printf 'y,g\n1,a\n2,a\n4,b#\033[31m\xc2\x9b\n6,b#\033[31m\xc2\x9b\n' >d.csv
    bdafit -n 20 'y ~ g' d.csv >fit.draws
    grep -F $'"b_g[b#\033[31m\xc2\x9b]"' fit.draws
    for command in "bdafit -n 1 'y ~ g' d.csv" 'bdacalc x=1 fit.draws' 'bdadraws --to '{csv,long}' fit.draws' \
        'bdadiag --format '{csv,tsv,json,table}' fit.draws' 'NO_COLOR=1 bdaplot-ascii hist <fit.draws' \
        'bdaplot-svg hist <fit.draws'; do
        on_terminal "$command" >screen
        grep -q 'b#' screen
        [[ $(grep -c $'\033\|\xc2\x9b' screen) == 0 ]]
    done
}

@test "a column of texts is a corpus, as its lines would be" {
    printf '%s\n' 'Rain stopped the match' 'The bank raised the tax' 'The match ended in rain' >lines
    { echo text,year && sed 's/.*/"&",2020/' lines; } >d.csv
    bdatopics --seed 1 -k 2 --thin 1 --text text d.csv >fit.draws
    bdatopics --show documents fit.draws | cut -d, -f1 |
        same - <(bdatopics --seed 1 -k 2 --thin 1 --show documents lines | cut -d, -f1)
    # shellcheck disable=SC2094 # the file is only read
    bdatopics --show words fit.draws >words
    grep -w rain words
    [[ $(grep -cw 2020 words) == 0 ]]
    printf 'doc,text\nfirst,rain and tax\n' | bdatopics --show documents --text text --new - fit.draws | grep ^first,
}

@test "an export to CmdStan's format stays an approximation" {
    bdafit -m laplace --no-correct -n 200 'weight ~ group' "$DATA/plants.csv" >fit.draws
    refuses 0 'approximation' bdadraws --to cmdstan --output fit fit.draws
    bdadraws fit-1.csv | grep -x '# target: approximation'
}
