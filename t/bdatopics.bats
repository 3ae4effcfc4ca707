#!/usr/bin/env bats

load helpers

QUICK=(--seed 1 -c 2 -n 10 --thin 2 --warmup 64)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    cp "$DATA/news.csv" .
    bdatopics -k 4 "${QUICK[@]}" news.csv >fit 2>/dev/null
}

# Six topics over the words a0 to f4, each the five of one letter; a document mixes two. The file
# `oracle` gets the perplexity of one who knows the topics and each document's proportions.
planted() {
    awk -v n="$1" -v state="$2" '
        function below(m) { state = state * 16807 % 2147483647; return int(state / 2147483647 * m) }
        BEGIN { for (d = 0; d < n; d++) {
            one = below(6); two = below(6); line = ""
            for (i = 0; i < 24; i++) {
                topic = below(3) ? one : two
                line = line sprintf(" %c%d", 97 + topic, below(5))
                loss -= log((2 * (topic == one) + (topic == two)) / 15) }
            print line }
            print exp(loss / (24 * n)) >"oracle" }'
}

# The letters that lead each topic, sorted.
leaders() {
    bdatopics --show topics --top 5 "$@" | awk -F, 'NR > 1 { gsub(/[0-9 ]/, "", $4); print $4 }' |
        sort | xargs
}

@test "each method finds planted topics, and predicts as well as the truth allows" {
    planted 150 1 >train
    planted 60 2 >new
    for method in '-k 6' '-k 6 --symmetric' '-k 6 -m svi' '--process hdp -k 24'; do
        # shellcheck disable=SC2086 # several options
        bdatopics $method --seed 1 -c 2 -n 8 --thin 2 --warmup 160 train >fit 2>/dev/null
        [[ $(leaders fit) == 'aaaaa bbbbb ccccc ddddd eeeee fffff' ]]
        # Learning a proportion from 12 tokens costs about 1/24 nat a token, or 0.35 of perplexity.
        near "$(bdatopics --show perplexity --new new fit | cell 60 perplexity)" "$(awk '{ print $1 + 0.35 }' oracle)" 0.5
    done
    near "$(bdadiag -s median fit 2>/dev/null | cell n_topics median)" 6 0
}

@test "topics keep their labels across draws and chains" {
    cd "$BATS_FILE_TMPDIR"
    bdadiag -s mean,sd fit 2>/dev/null | awk -F, '/^"phi/ && $3 > 0.1 { n++; if ($4 > 0.03) exit 1 }
                                                  END { if (n < 8) exit 1 }'
    bdatopics --show topics fit | awk -F, 'NR > 1 && $3 < 0.9 { exit 1 }'
}

@test "with one topic, probabilities and predictions have closed forms" {
    rows 'doc,word,count/1,a,6/1,b,1/2,b,2' >corpus
    bdatopics -k 1 -p 'beta ~ constant(0.5)' --seed 1 -n 250 --thin 1 --warmup 1 corpus >fit 2>/dev/null
    bdatopics --show words fit | cut -d, -f3- >table
    near "$(cell a mean <table)" 0.65 1e-9
    near "$(cell a sd <table)" 0.143812 1e-6
    near "$(bdadiag -s mean fit 2>/dev/null | sed 's/"phi.1,a."/a/' | cell a mean)" 0.65 0.02
    near "$(echo 'b b b zebra b' | bdatopics --show perplexity --new - fit | cell 1 perplexity)" 2.857143 1e-5
    # Without one of its tokens, a has the chance 5.5 / 9 and b 2.5 / 9.
    rows 'doc,word/1,a/1,a/1,a/1,a/1,a/1,a/1,b/2,b/2,b' >tokens
    bdatopics -k 1 -p 'beta ~ constant(0.5)' --seed 1 -n 250 --thin 1 --warmup 1 tokens >fit 2>/dev/null
    near "$(bdaloo fit 2>/dev/null | cell fit elpd_loo)" -6.7977 0.2
}

@test "new documents get the topics of their words" {
    cd "$BATS_FILE_TMPDIR"
    weather=$(bdatopics --show topics fit | awk -F, '/rain/ { print $1 }')
    rows 'RAIN, storm & Snow!//xyzzy' | bdatopics --show documents --new - fit >"$BATS_TEST_TMPDIR/new"
    cd "$BATS_TEST_TMPDIR"
    [[ $(cell 1 topic <new) == "$weather" && $(cell 1 tokens <new) == 3 && $(cell 3 topic <new) == NA ]]
    bdatopics --show proportions "$BATS_FILE_TMPDIR/fit" |
        awk -F, 'NR > 1 { sum += $3 } END { exit !(NR == 401 && sum > 99.999 && sum < 100.001) }'
}

@test "text in any script is split and folded" {
    printf '%s\n' "Straße STRASSE, don't 42 MP3" 'ΟΔΟΣ οδος Мир МИР' '東京は日本 ภาษาไทย' $'caf\xc3\xa9 cafe\xcc\x81' >text
    bdatopics -k 1 --warmup 1 -n 1 --thin 1 text 2>/dev/null >fit
    words=$(sed -n 's/^# design-words: //p' fit)
    [[ $words == "café,strasse,οδοσ,мир,don't,mp3,ไทย,ภาษา,は,日本,東京" ]]
    echo 'STRASSE мир' >stop
    bdatopics -k 1 --warmup 1 -n 1 --thin 1 --stop stop --min-count 2 text 2>/dev/null >fit
    grep -qx '# design-words: café,οδοσ' fit
    [[ $(bdatopics --show documents fit | cell 4 tokens) == 2 ]]
    rows 'doc,word/1,"=a,""b"/1,c]' | bdatopics -k 1 --warmup 1 -n 1 --thin 1 2>/dev/null |
        bdatopics --show words | grep -qF "\"'=a,\"\"b\""
}

@test "threads do not matter, and a chain alone has the same rows" {
    cd "$BATS_FILE_TMPDIR"
    bdatopics -k 4 "${QUICK[@]}" -j 1 news.csv 2>/dev/null | cmp - fit
    same <(bdatopics -k 4 "${QUICK[@]}" --chain 2 news.csv 2>/dev/null | grep -v '^#') \
        <(grep '^[.2]' fit)
    same <(bdatopics --show documents -j 1 fit) <(bdatopics --show documents -j 2 fit)
}

@test "other tools predict and cross-validate words" {
    planted 20 3 | bdatopics -E -k 6 "${QUICK[@]}" >six 2>/dev/null
    planted 20 3 | bdatopics -E -k 1 "${QUICK[@]}" >one 2>/dev/null
    bdaloo --kfold 2 one six 2>/dev/null >table
    near "$(cell six elpd_diff <table)" 0 0
    near "$(cell one elpd_diff <table)" -450 200
    bdapredict --type mean --summary -v doc=1 -v word=a0 six |
        awk -F, 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == "mean") c = i; next } { sum += $c }
                 END { exit !(NR == 31 && sum > 0.9999 && sum < 1.0001) }'
    bdapredict six | grep -q '^# end: 20 draws'
}

@test "the topics are judged, whatever is constant, and a short run goes on" {
    fixed=(--seed 1 -k 4 -c 2 -p 'alpha ~ constant(1)' -p 'beta ~ constant(0.1)' "$DATA/news.csv")
    bdatopics "${fixed[@]}" -n 20 --thin 1 --warmup 1 >fit.draws 2>/dev/null
    grep -q '^# trouble: .* for \(share\|phi\)' fit.draws
    fails grep -q '^# attempts' fit.draws
    bdatopics --seed 1 -k 4 "$DATA/news.csv" >fit.draws
    grep -q '^# attempts' fit.draws
    bdadiag --check fit.draws >/dev/null
}

@test "bad input and idle options are refused" {
    cd "$BATS_FILE_TMPDIR"
    refuses 2 'number of topics' bdatopics news.csv
    refuses 2 'from 1 to 2048' bdatopics -k 5000 news.csv
    refuses 2 'needs --method gibbs' bdatopics --process hdp -m svi news.csv
    refuses 2 'no effect' bdatopics --show topics --warmup 5 fit
    refuses 2 'has not seen' bdatopics --show perplexity fit
    refuses 1 'gamma' bdatopics -k 2 -p 'gamma ~ exponential(1)' news.csv
    refuses 1 'proper' bdatopics -k 2 -p 'alpha ~ flat' news.csv
    refuses 1 'no words are left' bdatopics -k 2 --min-count 9999 news.csv
    refuses 1 '--names' bdatopics -k 2 <(rows 'document,term,n/1,a,2')
    refuses 1 ':2: the count 0.5' bdatopics -k 2 <(rows 'doc,word,count/1,a,0.5')
    refuses 1 'more than 16777216' bdatopics -k 2 <(rows 'doc,word,count/1,a,1e12')
    refuses 1 ':2: this is not UTF-8' bdatopics -k 2 <(printf 'a b\ncaf\xe9\n')
    refuses 1 'these are draws' bdatopics -k 4 --show topics fit
    refuses 1 'no words' bdatopics -k 2 <(echo '1 2 3')
    refuses 1 'vocabulary' bdatopics --show documents --new <(echo xyzzy) fit
    refuses 1 'damaged' bdatopics --show topics <(sed -E '/^1,1,/s/(,[0-9]{9,})+/,-1&/; /^1,1,/s/,[^,]*$//' fit)
    refuses 1 'differ' bdatopics --show documents -d <(sed 2d news.csv) fit
}
