#!/usr/bin/env bats
# What the pictures say.

load helpers

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp "$DATA/roaches.csv" .
    bdasample -n 100 --seed 1 -f poisson 'y ~ roach1 + treatment' roaches.csv >fit.draws
    bdapredict fit.draws >replicates.draws
    bdapredict fit.draws --grid roach1 --grid treatment=0,1 --type mean >grid.draws
    bdacover binomial -n 30 -m wald,wilson --curve >cover.csv
    rows 'model,elpd_diff,se_diff/a,0,0/b,-20,5' >compare.csv
    rows 'row,pareto_k/1,0.1/2,0.9/3,Inf/4,NA' >khat.csv
    rows 'variable,n,level,coverage,se_coverage/a,5,0.9,0.7,0.05/a,50,0.9,0.9,0.02' >study.csv
    rows 'predicted,observed,se/0.2,0.3,0.1/NA,NA,NA/0.8,0.7,0.1' >rates.csv
}

# heights prints the heights of the bars in an SVG.
heights() {
    sed -n 's|.*<title>\(.*\)</title>.*|\1|p' | paste -sd ' '
}

# value_of PATTERN prints the value under the first match in a text plot, from the outer ticks.
value_of() {
    awk -v pattern="$1" '
        ticks { print $1 + ($NF - $1) * (at - first) / (last - first); exit }
        /^[^|]*\+[-+]*$/ && /--/ {
            corner = index($0, "+"); first = corner + index(substr($0, corner + 1), "+")
            last = match($0, /\+-*$/); ticks = 1; next }
        !at && /[|+]/ && match($0, pattern) { at = RSTART + (RLENGTH - 1) / 2 }'
}

widest() {
    LC_ALL=C.UTF-8 wc -L
}

@test "every kind fits its width in ASCII, and is well-formed SVG" {
    cd "$BATS_FILE_TMPDIR"
    for plot in {hist,dens,intervals,trace,rank,acf,scatter,pairs,energy,heatmap}' fit.draws' \
        {ppc-{dens,ecdf,hist,rootogram,stat,stat2d,scatter,intervals},pit}' --by senior replicates.draws' \
        'ribbon grid.draws' 'line cover.csv' {compare,bar}' compare.csv' 'khat khat.csv' \
        'reliability rates.csv' 'coverage study.csv'; do
        read -ra words <<<"$plot"
        echo "$plot"
        bdaplot-ascii -W 73 "${words[@]}" >plot.txt
        (($(widest <plot.txt) <= 73 && $(widest <plot.txt) > 50))
        [[ $(LC_ALL=C tr -d ' -~\n' <plot.txt) == "" ]]
        (($(bdaplot-ascii -u -W 160 "${words[@]}" | widest) <= 160))
        bdaplot-svg "${words[@]}" >plot.svg
        xmllint --noout plot.svg
        [[ $(grep -cE '[" ML,-](nan|inf)[" ML,]' plot.svg) == 0 ]]
    done
}

@test "each input gets the kind that suits it" {
    cd "$BATS_FILE_TMPDIR"
    for plot in 'hist fit.draws' 'ppc-rootogram replicates.draws' 'ribbon grid.draws' \
        'line cover.csv' 'compare compare.csv' 'khat khat.csv' 'reliability rates.csv' \
        'coverage study.csv'; do
        same <(bdaplot-ascii "${plot% *}" "${plot#* }") <(bdaplot-ascii < <(cat "${plot#* }"))
    done
    [[ $(rows 'fruit,n/fig,3/plum,6' | bdaplot-ascii) == *'plum |'*'####'* ]]
}

@test "a histogram's counts add up, and honour weights" {
    [[ $(rows 'x/100/200/300' | bdaplot-svg hist | heights) == '1 1 1' ]]
    [[ $(rows 'x/100/100' | bdaplot-svg hist | heights) == 2 ]]
    [[ $(rows 'x/0.5/NA/1.7/Inf' | bdaplot-svg hist --bins 1 | heights) == 2 ]]
    [[ $(rows 'x,.log_weight/1,0/2,1.098612288668' | bdaplot-svg hist | heights) == '0.25 0.75' ]]
    bdadist 'normal(0, 1)' -n 999 --seed 1 | bdaplot-svg hist | heights >counts
    (($(tr ' ' + <counts) == 999))
}

@test "peaks, medians and divergences are in the right columns" {
    bdadist 'gamma(9, 2)' -n 20000 --seed 1 >x.draws
    near "$(bdaplot-ascii dens x.draws | value_of '[.:#][.:#]+')" 4 0.3
    near "$(bdaplot-ascii hist x.draws | value_of '[.:#][.:#]+')" 4 0.4
    near "$(bdaplot-ascii intervals x.draws | value_of '[*]')" 4.334 0.1
    near "$(rows 'x,.log_weight/0,0/1,9/1,9/1,9/9,0' | bdaplot-ascii intervals --xlim 0:9 | value_of '[*]')" 1 0.2
    near "$(rows 'a,b,divergent__/0,0,0/3,5,1/10,9,0' | bdaplot-ascii scatter | value_of X)" 3 0.2
    near "$(rows 'a,b,divergent__/0,0,0/3,5,1/10,9,0' | bdaplot-ascii scatter b a | value_of X)" 5 0.2
}

@test "pairs has each variable's histogram" {
    rows 'a,b,c/1,5,0/1,6,0/1,6,0/2,6,0' >abc.csv
    [[ $(bdaplot-svg pairs abc.csv | heights) == '0.75 0.25 0.25 0.75 1' ]]
    [[ $(bdaplot-svg pairs abc.csv | grep -c '<clipPath') == 6 ]]
    [[ $(bdaplot-svg pairs --ylim 0:9 abc.csv | grep -c '<clipPath') == 3 ]]
}

@test "log axes put values at their logs, and count those that have none" {
    rows 'x/0/1/10/10/1000' >x.csv
    [[ $(bdaplot-svg hist --log-x x.csv | heights) == '1 2 1' ]]
    [[ $(bdaplot-ascii hist --log-x x.csv) == *'1 of 5 draws'* ]]
    [[ $(bdaplot-ascii trace --log-y x.csv) == *'1000 +'*' 1 +'*'off the log axis: 1' ]]
    rows 'name,n/a,10/b,1000/c,-1' | bdaplot-ascii --log-x >bars.txt
    near "$(awk '/#/ { n[NR] = gsub(/#/, "") } END { print n[1] / n[2] }' bars.txt)" 0.333 0.02
    [[ $(grep -c '#' bars.txt) == 2 && $(<bars.txt) == *'off the log axis: 1' ]]
    refuses 2 --log-x bdaplot-ascii energy --log-x "$BATS_FILE_TMPDIR/fit.draws"
    refuses 2 --log-x bdaplot-ascii rank --log-x "$BATS_FILE_TMPDIR/fit.draws"
}

@test "a dip of one row in 20000 survives" {
    seq 20000 | awk 'BEGIN { print "x,y" } { print $1 "," ($1 == 6123 ? 0 : 1) }' >dip.csv
    near "$(bdaplot-ascii line dip.csv | sed -n '/^0.0 /,$p' | value_of '[*]')" 6123 300
    (($(bdaplot-svg line dip.csv | wc -c) < 30000))
}

@test "a heavy tail is left out, and owned up to" {
    run bdaplot-ascii dens < <(seq 0.0001 0.0002 1 | awk '{ print sin(3.14159265 * $1) / cos(3.14159265 * $1) }' | sed 1ix)
    ((status == 0))
    near "$(value_of '[.:#][.:#]+' <<<"$output")" 0 0.5
    near "$(sed -n 's/^x: \(.*\)% is beyond.*/\1/p' <<<"$output")" 5.16 0.1
}

@test "ranks show chains that differ, and share out ties" {
    [[ $(rows '.chain,x/1,1/1,2/2,3/2,4' | bdaplot-svg rank --bins 2 | heights) == '2 2' ]]
    [[ $(rows '.chain,x/1,7/1,7/2,7/2,7' | bdaplot-svg rank --bins 2 | heights) == '1 1 1 1' ]]
    run bdaplot-ascii trace < <(rows '.chain,x/1,0/1,0/2,5/2,5')
    ((status == 0))
    [[ $output == *2222222*1111111* ]]
    [[ $(rows 'energy__,.log_weight/1,0/3,1/2,0' | bdaplot-ascii energy) == *'without their weights'* ]]
}

@test "checks show a model with too few zeros" {
    cd "$BATS_FILE_TMPDIR"
    near "$(bdaplot-ascii ppc-stat zeros replicates.draws | sed 's/^ *|/ +/' | value_of '[|]')" 0.359 0.01
    [[ $(bdaplot-ascii pit replicates.draws) == *'X outside'* ]]
    [[ $(seq 0.005 0.01 1 | sed '1i pit' | bdaplot-ascii) != *X* ]]
    bdaplot-svg ppc-rootogram --xlim 0:400 replicates.draws | heights >counts
    (($(tr ' ' + <counts) == 262))
}

@test "tables show their landmarks" {
    cd "$BATS_FILE_TMPDIR"
    [[ $(bdaplot-ascii cover.csv) == *wald*wilson*'nominal 0.95'* ]]
    [[ $(bdaplot-ascii khat.csv) == *'rows 2, 3 (infinite)' ]]
    [[ $(rows 'model,row,pareto_k/m1,1234567,0.9/m2,1,0' | bdaplot-ascii) == *m1*m2*'row 1234567' ]]
    [[ $(bdaplot-ascii grid.draws) == *'treatment 0'*'treatment 1'*'o data'* ]]
    near "$(bdaplot-ascii compare.csv | sed 1d | value_of '[*]')" -20 0.5
    [[ $(rows 'x,y,z/a,u,0/b,u,7' | bdaplot-ascii heatmap) == *'u |....'*'@@@@'* ]]
}

@test "odd input gives a sensible picture" {
    for table in x/5 x/0.3/0.3 x/NA/NA x/1e-200/3e-200 x/1e9/1000000000.5; do
        for kind in hist dens intervals trace acf; do
            rows "$table" | bdaplot-ascii "$kind" | grep -cw x >/dev/null
            rows "$table" | bdaplot-svg "$kind" | xmllint --noout -
        done
    done
    { seq -s, -f 'v%g' 500 && seq -s, 500; } >wide.csv
    [[ $(bdaplot-ascii wide.csv | grep -c '^ *v[0-9]* |') == 500 ]]
    [[ $(bdaplot-ascii hist wide.csv) == *'first 12 of 500'* ]]
}

@test "labels stay text, and line up" {
    printf '# bda-draws 1\n名前,<b>&\033\377,%0200d_\n1,2,3\n# end: 1 draws\n' 0 >labels.csv
    bdaplot-svg intervals labels.csv --title '"</svg>' >plot.svg
    [[ $(xmllint --xpath 'string(/)' plot.svg) == *'"</svg>'*名前*'<b>&?'* ]]
    bdaplot-ascii intervals labels.csv >plot.txt
    [[ $(<plot.txt) != *$'\033'* ]]
    [[ $(grep -o '^.*|' plot.txt | while IFS= read -r line; do widest <<<"$line"; done | uniq -c) == *' 3 34' ]]
}

@test "--tee passes the input on, and --height is kept" {
    bdasample --seed 1 -f poisson 'y ~ roach1 + treatment' "$DATA/roaches.csv" >fit.draws
    bdaplot-ascii --tee --height 30 --title Fit < <(cat fit.draws) >copy 2>plot.txt
    cmp copy fit.draws
    [[ $(<plot.txt) == Fit*b_roach1* && $(wc -l <plot.txt) -le 30 ]]
}

@test "colour comes only on a terminal, and not under NO_COLOR" {
    rows 'x/1/2' >x.csv
    [[ $(NO_COLOR='' TERM=xterm script -qc 'bdaplot-ascii x.csv' /dev/null </dev/null) == *$'\033['* ]]
    [[ $(NO_COLOR=1 TERM=xterm script -qc 'bdaplot-ascii x.csv' /dev/null </dev/null) != *$'\033'* ]]
    [[ $(script -qc 'stty cols 50; NO_COLOR=1 bdaplot-ascii dens x.csv' /dev/null </dev/null | widest) -le 50 ]]
}

@test "mistakes are refused" {
    cd "$BATS_FILE_TMPDIR"
    refuses 2 "did you mean 'trace'" bdaplot-ascii trase fit.draws
    refuses 2 '--bins has no effect on trace' bdaplot-ascii trace --bins 3 fit.draws
    refuses 2 'neither logs nor limits' bdaplot-svg intervals --log-y fit.draws
    refuses 2 'not a range' bdaplot-svg --xlim 3:1 fit.draws
    refuses 1 'not predictions' bdaplot-ascii ppc-dens fit.draws
    refuses 1 'raise --height' bdaplot-ascii --height 5 fit.draws
    refuses 1 'rescale' bdaplot-ascii < <(rows 'x/-1e308/1e308')
    refuses 1 'cut short' bdaplot-ascii < <(head -n 100 fit.draws)
    refuses 1 'empty' bdaplot-ascii </dev/null
}

@test "a summary's response is not taken for its predictor" {
    bdasample 'weight ~ group' "$DATA/plants.csv" --seed 1 >labels.draws
    for type in response mean; do
        bdapredict labels.draws --type "$type" --summary >summary.csv
        same <(bdaplot-ascii ribbon summary.csv) <(bdaplot-ascii ribbon group summary.csv)
    done
    rows g,x,mean/a,1,5/a,2,5/b,1,7/b,2,7 >flat.csv
    rows g,x,mean/a,3,3/a,1,1/a,6,6/a,2,2/a,4,4/a,5,5/b,9,1 >scattered.csv
    for table in flat.csv scattered.csv; do
        same <(bdaplot-ascii ribbon "$table") <(bdaplot-ascii ribbon x "$table")
    done
}
