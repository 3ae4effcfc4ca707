#!/usr/bin/env bats
# Work that is split gives the single run's bytes, and a shard that goes wrong is named.

load helpers

FIT=(bdasample --seed 7 -n 400 -c 3 'weight ~ group' "$DATA/plants.csv")
STUDY=(bdacalibrate -m exact -n 50 -r 7 -v y=0 -v n=9 'y ~ binomial(n, p); p ~ beta(1, 1)')

# apart N COMMAND... runs it for each {} up to N, through GNU parallel, last first.
apart() {
    seq "$1" | tac | PARALLEL_HOME=$PWD parallel -k -q "${@:2}"
}

study() {
    "${STUDY[@]}" --seed 1 "$@"
}

@test "chains, folds and replicates from GNU parallel merge into the single run" {
    "${FIT[@]}" >joint
    apart 3 "${FIT[@]}" --chain {} >fit
    same <(bdadiag fit) <(bdadiag joint)
    same <(bdapredict fit) <(bdapredict joint)

    bdasample --seed 7 -n 400 'weight ~ 1' "$DATA/plants.csv" >other
    apart 3 bdaloo --kfold 4 --shard {}/3 fit other >folds
    bdaloo --kfold 4 --pointwise --merge folds fit other >merged
    bdaloo --kfold 4 --pointwise fit other | cmp - merged

    apart 3 "${STUDY[@]}" --seed 1 --sizes 1,4 --shard {}/3 >shards
    study --sizes 1,4 --pointwise --merge - <shards >merged
    study --sizes 1,4 --pointwise | cmp - merged
}

@test "repairs, failures and empty shares survive a merge" {
    bdasample --seed 1 -n 28 -c 1 -v y=0.1,-0.2,0.3,0,0.2,3 -v x=1,2,3,4,5,9 'y ~ x' >fit 2>/dev/null
    for k in 1 2 3; do bdaloo --shard $k/3 fit; done >shards
    grep -q values shards
    same <(bdaloo --pointwise --merge shards fit 2>&1) <(bdaloo --pointwise fit 2>&1)

    bdasample --seed 1 -n 100 -c 1 'weight ~ group' "$DATA/plants.csv" >fit 2>/dev/null
    for k in 1 2 3 4; do bdaloo --group group --shard $k/4 fit; done >shards
    refuses 1 'cannot predict folds 1, 2, 3 of 3' bdaloo --group group --merge shards fit
    refuses 1 'of another run' bdaloo --kfold 3 --merge shards fit
    refuses 2 'no effect' bdaloo --future 1 --shard 1/2 fit
}

@test "a lost, damaged, repeated or foreign shard is named" {
    for k in 1 2 3; do study --shard $k/3 >$k; done
    merge() { cat "$@" | study --merge -; }
    refuses 1 'shard 3/3 is missing' merge 1 2
    refuses 1 'again with --shard 1/3, --shard 3/3' merge 2
    refuses 1 'no shards' merge /dev/null
    refuses 1 'shard 2/3 repeats' merge 1 2 3 2
    sed '2s/0\./1./' 2 >edited
    refuses 1 'shard 2/3 was cut short or damaged' merge 1 edited 3
    for other in '--seed 2' '--seed 1 --level 0.5' '--seed 1 --truth p=0.5' '--seed 1 --sizes 2'; do
        read -ra options <<<"$other"
        "${STUDY[@]}" "${options[@]}" --shard 1/3 >foreign
        refuses 1 'shard 1/3 is of another run' merge foreign 2 3
    done
    study --shard 2/2 >half
    refuses 1 'shard 2/2 is not one of 3' merge 1 half 3
    refuses 2 'one --seed' "${STUDY[@]}" --shard 1/3
    refuses 2 'not K/N' study --shard 4/3

    for length in 5 30 80 $(($(wc -c <./2) - 3)); do
        head -c "$length" 2 >killed
        refuses 1 'again with --shard 2/3' merge 1 killed 3
        merge 1 killed 3 2 | same - <(study)
    done
}

@test "a killed shard leaves its name" {
    slow=(bdacalibrate --seed 1 -j 1 -r 100000 'weight ~ 1' "$DATA/plants.csv")
    "${slow[@]}" --shard 2/2 >killed &
    until [[ -s killed ]]; do sleep 0.01; done
    kill -9 $!
    wait $! || true
    refuses 1 'killed:1: shard 2/2 was cut short' "${slow[@]}" --merge killed
}

@test "a lost, killed or foreign chain is named, by readers and by filters" {
    for k in 1 2 3; do "${FIT[@]}" --chain $k >./$k; done
    "${FIT[@]}" | bdadraws | same - <(bdadraws 1 2 3)
    for tool in bdadiag bdadraws bdapredict bdaloo; do
        refuses 1 'chain 3 of 3 is missing' $tool 1 2
        refuses 1 'chain 1 of 3 is missing' $tool <(cat 2 3)
    done
    refuses 1 'chains 1, 3 of 3 are missing' bdadiag 2
    bdadraws --partial 1 2 | bdadiag >/dev/null
    bdadraws --chain 2 <(cat 1 2 3) | bdadiag >/dev/null

    for k in 1 2 3; do bdacalc 'v = sigma^2' <$k | bdapredict >y$k; done
    bdadiag y1 y2 y3 >/dev/null
    refuses 1 'chain 3 of 3 is missing' bdadiag y1 y2

    head -n 100 2 >killed
    refuses 1 'chain 2 was cut short' bdadiag <(cat 1 killed 3)
    "${FIT[@]/#7/8}" --chain 2 >reseeded
    "${FIT[@]}" --warmup 300 --chain 2 >retuned
    refuses 1 'chain 2 is of another run' bdadiag 1 reseeded 3
    refuses 1 'chain 2 is of another run' bdadiag 1 retuned 3

    for k in 1 3; do bdasample --chain $k 'weight ~ 1' "$DATA/plants.csv"; done >unplanned
    refuses 0 'chain 2 of 3 is missing' bdadiag unplanned
}
