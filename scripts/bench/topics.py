#!/usr/bin/python3
"""Time bdatopics to a held-out perplexity, against MALLET (on the PATH) and gensim.

One estimator scores everyone's topics. Each program runs for longer and longer, and its time to the
target is interpolated. Ours includes reading the text; the peers' leave out import and start-up."""

import math
import re
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import Result, main, peer, read_table, run

Array = Any


class Corpus(NamedTuple):
    n_topics: int
    words: dict[str, int]  # those that the training text has
    held_out: list[Array]


class Fit(NamedTuple):
    seconds: float
    topics: Array  # a row for each word
    prior: Array


def simulate(n_topics: int, n_words: int, n_documents: int, length: int) -> tuple[Corpus, float]:
    """Write train.txt, from topics that vary about Zipf's law. Also gives the true topics' perplexity."""
    rng = np.random.default_rng(n_documents)
    zipf = 1 / np.arange(10, n_words + 10)
    topics = rng.dirichlet(0.03 * n_words * zipf / zipf.sum() + 1e-3, n_topics)
    prior, sums = np.full(n_topics, 3 / n_topics), topics.cumsum(axis=1)
    names = np.array(["w" + "".join(chr(97 + int(digit)) for digit in str(w)) for w in range(n_words)])

    def document() -> Array:
        counts = rng.multinomial(2 + rng.poisson(length), rng.dirichlet(prior))
        parts = [np.searchsorted(sums[k, :-1], rng.random(counts[k])) for k in counts.nonzero()[0]]
        return rng.permutation(np.concatenate(parts))

    training = [document() for _ in range(n_documents)]
    Path("train.txt").write_text("".join(" ".join(names[tokens]) + "\n" for tokens in training))
    seen = np.unique(np.concatenate(training))
    held_out = [np.searchsorted(seen, tokens[np.isin(tokens, seen)]) for tokens in (document() for _ in range(300))]
    corpus = Corpus(n_topics, {names[w]: i for i, w in enumerate(seen)}, held_out)
    return corpus, perplexity(corpus, Fit(0, topics.T[seen] + 1e-12, prior))


def perplexity(corpus: Corpus, fit: Fit) -> float:
    """Of the odd tokens of each document, given proportions from the even ones."""
    topics, total, count = fit.topics / fit.topics.sum(axis=0), 0.0, 0
    for tokens in corpus.held_out:
        likelihoods = topics[tokens[::2]]
        shares = np.zeros_like(likelihoods)
        for _ in range(20):
            shares = likelihoods * (shares.sum(axis=0) - shares + fit.prior)
            shares /= shares.sum(axis=1, keepdims=True)
        proportions = shares.sum(axis=0) + fit.prior
        total += np.log(topics[tokens[1::2]] @ proportions / proportions.sum()).sum()
        count += len(tokens) // 2
    return math.exp(-total / count)


def by_bda(corpus: Corpus, passes: int, method: str = "gibbs") -> Fit:
    """One draw, as MALLET gives."""
    cost = run(f"bdatopics -k {corpus.n_topics} -m {method} --seed 1 -j 1 -c 1 -n 1 --thin 1 --warmup {passes} "
               "train.txt >fit 2>/dev/null")
    topics = np.zeros((len(corpus.words), corpus.n_topics))
    for line in run(f"bdatopics --show words --top {len(corpus.words)} fit").output.splitlines()[1:]:
        topic, _, word, mean, _ = line.split(",")
        topics[corpus.words[word], int(topic) - 1] = float(mean)
    draw = read_table(Path("fit").read_text())[0]
    weights = np.array([float(draw[f"weight__[{k + 1}]"]) for k in range(corpus.n_topics)])
    return Fit(cost.seconds, topics, float(draw["alpha"]) * weights)


def by_mallet(corpus: Corpus, passes: int) -> Fit:
    def train(iterations: int) -> tuple[float, str]:
        cost = run(f"mallet train-topics --input train.mallet --num-topics {corpus.n_topics} --random-seed 1 "
                   f"--num-iterations {iterations} --optimize-interval 10 --optimize-burn-in 20 --alpha 3 "
                   "--beta 0.05 --show-topics-interval 0 --word-topic-counts-file counts --output-topic-keys keys 2>&1")
        return cost.seconds, cost.output

    if not Path("train.mallet").exists():
        run("mallet import-file --input train.txt --line-regex '(.*)' --name 0 --label 0 --data 1 "
            "--token-regex '[a-z]+' --keep-sequence --output train.mallet")
        Path("start-up").write_text(str(train(0)[0]))
    seconds, log = train(passes)
    topics = np.full((len(corpus.words), corpus.n_topics), float(["0.05", *re.findall(r"beta: ([0-9.]+)", log)][-1]))
    for _, word, *cells in map(str.split, Path("counts").read_text().splitlines()):
        for topic, count in (cell.split(":") for cell in cells):
            topics[corpus.words[word], int(topic)] += int(count)
    prior = np.array([float(line.split()[1]) for line in Path("keys").read_text().splitlines()])
    return Fit(seconds - float(Path("start-up").read_text()), topics, prior)


def by_gensim(corpus: Corpus, passes: int) -> Fit:
    Path("words").write_text("\n".join(corpus.words))
    seconds = peer(f"lda.py train.txt words {corpus.n_topics} {passes} fit.npz")["seconds"]
    saved = np.load("fit.npz")
    return Fit(seconds, saved["topics"], saved["prior"])


def time_to(target: float, best: float, corpus: Corpus, fitter: Callable[[Corpus, int], Fit], passes: int,
            patience: float) -> tuple[float, str]:
    """Double the passes until the target is met, or a run has taken `patience` seconds."""
    before: tuple[float, float] | None = None
    while True:
        fit = fitter(corpus, passes)
        reached = perplexity(corpus, fit)
        if reached <= target:
            # Take the excess over the best perplexity to fall as a power of the time.
            excess = reached - best
            share = math.log((target - best) / excess) / math.log((before[1] - best) / excess) if before else 0
            return fit.seconds * (before[0] / fit.seconds if before else 1) ** share, f"{reached:.0f} in {passes} passes"
        if fit.seconds > patience:
            return fit.seconds, f"gave up at {reached:.0f} after {passes} passes"
        before, passes = (fit.seconds, reached), 2 * passes


def race(n_topics: int, n_words: int, n_documents: int, length: int, slack: float) -> Iterator[Result]:
    corpus, best = simulate(n_topics, n_words, n_documents, length)
    target = best * slack
    job = f"LDA, {n_topics} topics, {n_documents * length} tokens"
    ours, remark = time_to(target, best, corpus, by_bda, 16, 10)
    rivals = [("MALLET", by_mallet, 25), ("gensim", by_gensim, 1)]
    if not shutil.which("mallet"):
        print(f"{job}: MALLET, the faster peer, is not on the PATH and so was not raced", flush=True)
        del rivals[0]
    for name, fitter, passes in rivals:
        theirs, their_remark = time_to(target, best, corpus, fitter, passes, 2.5 * ours + 3)
        yield Result(job, ours, name, theirs, f"to perplexity {target:.0f}: {remark}; {their_remark}")
    for method, process in ("svi", "lda"), ("gibbs", "hdp"):
        cost = run(f"bdatopics -m {method} --process {process} -k {n_topics * (2 if process == 'hdp' else 1)} --seed 1 "
                   f"-j 1 -c 1 -n 6 --thin 1 --warmup {3 if method == 'svi' else 200} train.txt >fit 2>/dev/null")
        found = len(read_table(run("bdatopics --show topics fit").output))
        yield Result(f"{process} by {method}, the same corpus", cost.seconds, "LDA above", ours,
                     f"{found} topics, {cost.megabytes:.0f} MB")


if __name__ == "__main__":
    main({"small": lambda: race(20, 3000, 2000, 75, 1.1), "large": lambda: race(50, 10000, 8000, 125, 1.15)})
