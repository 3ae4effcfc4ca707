#!/usr/bin/env bats
# Every tool that replays draws serves each kind of stream, or refuses it with a message.

load helpers

USES=(
    'bdapredict' 'bdapredict --split' 'bdapredict --type log_lik'
    'bdacheck' 'bdacheck --pit' 'bdacheck --pit --loo' 'bdacheck --r2'
    'bdaloo --no-repair --metrics' 'bdaloo --kfold 2'
    'bdasens' "bdasens -p PRIOR"
    'bdacalibrate -r 2'
)

# uses PRIOR WANT FIT... expects a + in WANT for each use that serves the fit, a - for each that
# refuses it, and a blank where the use would take long and is like another fit's.
uses() {
    local prior=$1 want=$2 got='' i use status
    shift 2
    "$@" --seed 1 >fit 2>notes || { cat notes && false; }
    for i in "${!USES[@]}"; do
        [[ ${want:i:1} == ' ' ]] && got+=' ' && continue
        read -ra use <<<"${USES[i]}"
        status=0
        "${use[@]/PRIOR/$prior}" -j 1 <fit >out 2>notes || status=$?
        if [[ $status == 0 && -s out ]]; then
            got+=+
        elif [[ $status == [12] && ! -s out && $(head -n 1 notes) == "${use[0]}: "* ]]; then
            got+=-
        else
            got+='!'
        fi
    done
    [[ $got == "$want" ]] || { echo "$*: wanted '$want', got '$got'" && FAILED=1; }
}

data() {
    awk 'BEGIN { print "y,x,z,k,w"
        for (i = 1; i <= 12; i++) print i / 4 + sin(i * i) / 2 "," i "," cos(3 * i) "," i * i % 5 % 2 "," 1 + i % 2 }' >d.csv
    awk 'BEGIN { print "doc,word"; for (i = 0; i < 36; i++) print i % 6 ",w" i % 2 * 3 + i % 5 % 3 }' >words.csv
}

@test "streams of each method and target" {
    data
    p='sigma ~ exponential(1)'
    line=(-n 30 'y ~ x' d.csv)
    uses "$p" '++++++++++++' bdasample "${line[@]}"
    uses "$p" '++++++++++++' bdasample -m importance -n 100 'y ~ x' d.csv
    uses "$p" '+++++-+-+-- ' bdasample -m ula "${line[@]}"
    uses "$p" '+++++-+-----' bdasample --temperature 2 "${line[@]}"
    uses "$p" '+++++-+----+' bdasample --prior-only "${line[@]}"
    uses "$p" '+++++++++++-' bdasample -n 30 'y | weights(w) ~ x' d.csv
    uses "$p" '++++++++ ++ ' bdasample -m particle --particles 16 -n 30 --warmup 100 'y ~ rw(x)' d.csv
    uses 'm ~ normal(0, 2)' '---------++-' bdasample -n 30 'm ~ normal(0, 1); target += -m^2'
    rows m/0 >seen.csv
    uses 'm ~ normal(0, 2)' '------------' bdasample -m abc --simulator cat --observed seen.csv -n 100 'm ~ normal(0, 1)'
    uses "$p" '+++++-+-+--+' bdafit -m map 'y ~ x' d.csv
    uses "$p" '+++++-++ --+' bdafit -m laplace --no-correct "${line[@]}"
    uses "$p" '+++++-+- ---' bdafit -m bootstrap "${line[@]}"
    [[ ! $FAILED ]]
}

@test "streams of each kind of model" {
    data
    p='sigma ~ exponential(1)'
    uses "$p" '++++++++ +++' bdagp -n 30 'y ~ x' d.csv
    uses "$p" '+  +   ++  -' bdagp -m map -n 30 'y ~ x' d.csv
    uses 'amplitude ~ gamma(2, 2)' '++++++++ ++ ' bdagp -n 30 -f bernoulli 'k ~ x' d.csv
    uses "$p" '++++--+-+---' bdapca -n 30 -k 1 y,x,z d.csv
    uses "$p" '+++++-+-+--+' bdanet --hidden 2 --epochs 5 -n 30 'y ~ x' d.csv
    uses "$p" '++++++++ +  ' bdanet --hidden 1 -m nuts --max-depth 4 -n 30 'y ~ x' d.csv
    uses "$p" '++++++++++++' bdamix -n 30 y d.csv
    uses 'alpha ~ gamma(2, 1)' '++++---++++-' bdatopics -k 2 -n 30 --thin 1 --warmup 5 words.csv
    [[ ! $FAILED ]]
}
