#!/usr/bin/env bats

load helpers

# table ROWS SCALE SHIFT prints five columns that two factors drive, with noise of sd 0.29 SCALE.
table() {
    awk -v n="$1" -v scale="$2" -v shift="$3" '
        function u() { seed = seed * 16807 % 2147483647; return seed / 2147483647 - 0.5 }
        function put(x, end) { printf "%.17g%s", shift + scale * (x + u()), end }
        BEGIN {
            seed = 12345; print "a,b,c,d,e"
            for (i = 0; i < n; i++) {
                y = 10 * u(); z = 5 * u()
                put(y, ","); put(y + z, ","); put(y - z, ","); put(z, ","); put(2 * y, "\n")
            }
        }'
}

mean() {
    bdadiag --stats mean 2>/dev/null | cell "$1" mean
}

@test "the rank and the noise are found at any scale and place" {
    for form in '1 0' '1e-9 0' '1e9 0' '1 1e9'; do
        read -r scale shift <<<"$form"
        table 400 "$scale" "$shift" | bdapca --seed 1 -n 100 >fit
        near "$(bdadiag <fit | cell n_factors median)" 2 0
        near "$(mean sigma <fit | awk -v scale="$scale" '{ print $1 / scale }')" 0.289 0.02
    done
}

@test "probabilistic PCA has the eigenvalues of the covariance" {
    rows 'a,b,c/3,0,0/-3,0,0/0,2,0/0,-2,0/0,0,1/0,0,-1' | bdapca -m ml -k 1 >fit
    near "$(mean 'variance[1]' <fit)" 3 1e-9
    near "$(mean sigma <fit)" 0.912870929 1e-8
    near "$(mean 'explained[1]' <fit)" 0.642857143 1e-8
    grep -q '^# target: approximation' fit
}

@test "the draws depend on neither threads nor the other chains" {
    bdapca --seed 2 -n 20 -j 1 --scale "$DATA/air.csv" >one
    bdapca --seed 2 -n 20 -j 2 --scale "$DATA/air.csv" | cmp - one
    bdapca --seed 2 -n 20 --chain 3 --scale "$DATA/air.csv" | grep '^3,' | same - <(grep '^3,' one)
}

@test "wide draws are few, and raise no false alarm" {
    awk 'BEGIN { for (i = 0; i < 6; i++) for (j = 1; j <= 1100; j++)
        printf "%s%s", i ? i * sin(j) + sin(i * i * j * j) : "x" j, j < 1100 ? "," : "\n" }' >wide.csv
    bdapca --seed 1 -c 1 -k 1 wide.csv >fit 2>notes
    [[ ! -s notes && $(grep -c '^1,' fit) == 100 ]]
}

@test "the tables agree with the predictions" {
    fit() { bdapca --seed 3 -n 250 -k 2 --scale Ozone,Solar,Wind,Temp "$DATA/air.csv" "$@"; }
    fit >draws
    fit --impute >filled
    fit --scores >scores
    [[ $(cell 1 Ozone <filled) == 41 && $(cell 1 sd_Ozone <filled) == 0 ]]
    sed -n '1p;6p' "$DATA/air.csv" >new.csv
    bdapredict draws --new new.csv --summary | head -2 >ozone
    near "$(cell 1 mean <ozone)" "$(cell 5 Ozone <filled)" 3
    near "$(cell 1 sd <ozone)" "$(cell 5 sd_Ozone <filled)" 2
    bdapredict draws --new new.csv --summary --type link | head -2 >score
    near "$(cell 1 mean <score)" "$(cell 5 score1 <scores)" 0.08
    near "$(cell 1 sd <score)" "$(cell 5 sd_score1 <scores)" 0.06
}

@test "cross-validation prefers the true rank, and checks pass over gaps" {
    table 60 1 0 | sed '3s/^[^,]*/NA/' >data.csv
    bdapca --seed 4 -n 100 -k 1 data.csv >one
    bdapca --seed 4 -n 100 -k 2 data.csv >two
    near "$(bdaloo one two | cell two elpd_diff)" 0 0
    near "$(bdacheck two | cell 'mean(a)' p_value)" 0.5 0.2
}

@test "text, constants and empty rows are left out, with a note" {
    rows 'id,a,b,k/p,1,2,7/q,2,1,7/r,NA,NA,7/s,4,6,7/t,3,3,7' >data.csv
    output=$(bdapca -m ml data.csv 2>notes)
    [[ $output == *'setting: columns=a,b'$'\n'* ]]
    [[ $(<notes) == *'never vary: id, k'* && $(<notes) == *'left out 1 of 5 rows'* ]]
    refuses 1 "'k' never varies" bdapca a,k data.csv
    refuses 1 'is not a number' bdapca a,id data.csv
}

@test "what cannot be done is refused" {
    table 20 1 0 >data.csv
    refuses 1 'ask for 4 or fewer' bdapca -k 5 data.csv
    refuses 1 "no column 'z'" bdapca --omit z data.csv
    refuses 2 'named twice' bdapca a,a data.csv
    refuses 1 'at least two columns' bdapca a data.csv
    refuses 1 'at least 3 rows' bdapca <(head -3 data.csv)
    refuses 2 'no effect' bdapca -m ml -n 5 data.csv
    refuses 2 'no effect' bdapca -k 1 --max-factors 2 data.csv
    refuses 2 'limited to' bdapca -n 1000000000 data.csv
    bdapca -n 50 --max-factors 1 data.csv >fit 2>notes
    grep -q 'want more factors' notes
    refuses 1 'cannot be weighed' bdasens fit
    sed 's/design-factors: .*/design-factors: 3,1/' fit >damaged
    refuses 1 damaged bdapredict damaged
}
