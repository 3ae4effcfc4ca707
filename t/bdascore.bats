#!/usr/bin/env bats

load helpers

# scores NAME WANT WITHIN checks a line of the file `out`.
scores() {
    near "$(cell "$1" estimate <out)" "$2" "$3"
}

@test "probabilities of success" {
    rows 'y,p/1,0.9/0,0.2/0,0.6/NA,0.5/1,NA' >table
    bdascore -y y --prob p table >out
    scores log_score -0.414931599615 1e-11
    scores brier 0.136666666667 1e-11
    scores accuracy 0.666666666667 1e-11
    scores ece 0.3 1e-11
    near "$(cell accuracy se <out)" 0.333333333333 1e-11
    [[ $(cell brier n <out) == 3 ]]
    bdascore -y y --prob p --reliability --bins 2 table | grep '^2,0.5,1,2,0.75,0.5,'
    sed 's/^1/hit/; s/^0/miss/' table >words
    bdascore -y y --prob p --levels y=miss,hit words | cmp - out
    refuses 1 'FAILURE,SUCCESS' bdascore -y y --prob p words
    rows 'y,p/1,90' | refuses 1 ':2: a probability must' bdascore -y y --prob p
    rows 'y,p/0,2000' | bdascore -y y --prob p --logits >out
    scores log_score -2000 1e-9
}

@test "classes are matched to columns by name" {
    rows 'y,p_cow,p_cat,p_dog/cat,.2,.5,.3/cow,.2,.5,.3' >table
    bdascore -y y --prob p_cow,p_cat,p_dog table >out
    scores brier 0.68 1e-11
    rows 'y,p10,p11/11,.2,.8' | bdascore -y y --prob p10,p11 | grep '^accuracy,1,'
    refuses 1 'add up to 1' bdascore -y y --prob p_cow,p_cat table
    sed s/^cow/hen/ table | refuses 1 "outcome 'hen'" bdascore -y y --prob p_cow,p_cat,p_dog
}

@test "normal forecasts, and conformal intervals" {
    rows 'y,m,s/5,5,2/NA,0,10' >table
    bdascore -y y --mean m --sd s table >out
    scores log_score -1.61208571376 1e-10
    scores crps 0.46738995451 1e-10
    scores width 6.57941450781 1e-10
    { echo y,m,s && seq -f '%g,0,2' 19; } >held
    bdascore -y y --mean m --sd s --conformal --calibration held --pointwise table | grep '^2,NA,0,-90,90,'
    bdascore -y y --mean m --conformal --calibration held --level 0.5 table >out
    scores width 20 0
    refuses 1 'too few' bdascore -y y --mean m --conformal --calibration held --level 0.99 table
    refuses 2 'no effect' bdascore -y y --mean m --level 0.5 table
    refuses 2 'no effect' bdascore -y y --mean m --temperature table
    refuses 1 'name its columns' bdascore table
}

@test "temperature scaling, and conformal sets" {
    rows 'y,p/1,.9/1,.9/1,.9/0,.9' >held
    rows 'p/.1/.5' >table
    bdascore -y y --prob p --temperature held >out
    scores temperature 2 1e-10
    near "$(bdascore -y y --prob p --temperature --calibration held --pointwise table | cell 1 p_1)" 0.25 1e-10
    bdascore -y y --prob p --conformal --calibration held --level 0.8 --pointwise table >out
    [[ $(cell 2 set <out) == '0|1' ]]
    sed p held | tail -n +2 | bdascore -y y --prob p --conformal --temperature --calibration - --level 0.5 held >out
    scores threshold 0.75 1e-10
    scores coverage 0.75 0
}

@test "draws of responses score as the normal that they come from" {
    awk 'NR == 1 || NR % 2' "$DATA/sleep.csv" >new.csv
    awk 'NR == 1 || NR % 2 == 0' "$DATA/sleep.csv" >old.csv
    bdasample --seed 1 -n 500 'Reaction ~ Days' old.csv >fit
    bdapredict fit --new new.csv --summary | bdascore -y Reaction --mean mean --sd sd >normal
    bdapredict fit --new new.csv | tee new.draws | bdascore >out
    scores crps "$(cell crps estimate <normal)" 0.2
    scores rmse "$(cell rmse estimate <normal)" 0.2
    scores width "$(cell width estimate <normal)" 2
    bdapredict fit --new new.csv --type log_lik | bdascore >out
    scores log_score "$(cell log_score estimate <normal)" 0.01
    bdascore --conformal --calibration new.draws --level 0.8 new.draws >out
    scores coverage 0.811111111111 1e-11
    bdapredict fit >old.draws
    refuses 1 'cannot calibrate' bdascore --conformal --calibration old.draws new.draws
    refuses 1 'bdapredict' bdascore fit
    mv new.csv moved.csv
    bdascore -d moved.csv new.draws
}

@test "weights of draws count as repeats" {
    bdasample --seed 1 -n 100 'log(weight) ~ group' "$DATA/plants.csv" >fit
    for type in response log_lik; do
        bdapredict fit --type $type >all
        bdadraws --chain 2 all | bdascore | grep -v 'width\|coverage' | cut -c1-18 >want
        bdadraws --reweight 'log(.chain == 2)' all | bdascore | grep -v 'width\|coverage' |
            cut -c1-18 | diff - want
    done
}

@test "the log score of a transformed response is on the scale of the data" {
    bdasample --seed 1 -n 100 'log(weight) ~ 1' "$DATA/plants.csv" | bdapredict --type log_lik | bdascore >out
    bdasample --seed 1 -n 100 'weight ~ 1' -f lognormal "$DATA/plants.csv" | bdapredict --type log_lik >direct
    scores log_score "$(bdascore direct | cell log_score estimate)" 0.01
    refuses 1 'row 30 are missing' bdascore <(sed '/^2,7,/s/,[^,]*$/,NA/' direct)
}

@test "draws of probabilities give the log score of their log likelihoods" {
    rows 'y,x/a,1/b,2/a,3/c,4/b,5/c,6' >three.csv
    sed s/^c/b/ three.csv >two.csv
    for case in bernoulli:two categorical:three; do
        bdasample --seed 1 -n 200 'y ~ x' -f "${case%:*}" "${case#*:}.csv" >fit
        want=$(bdapredict fit --type log_lik | bdascore | cell log_score estimate)
        bdapredict fit --type mean | bdascore >out
        scores log_score "$want" 1e-9
        bdapredict fit | bdascore >out
        scores log_score "$want" 0.06
    done
}

@test "an outcome that was never drawn has a finite score" {
    rows y/1 >new.csv
    bdasample --seed 1 -n 25 -f bernoulli -v y=0,0 'y ~ 1' -p 'Intercept ~ normal(-20, 1)' |
        bdapredict --new new.csv | bdascore >out
    scores log_score -5.303304908 1e-8 # half a draw in 100.5
}
