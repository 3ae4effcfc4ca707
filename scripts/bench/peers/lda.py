#!/usr/bin/python3
"""Fit LDA with gensim: lda.py TEXT WORDS TOPICS PASSES RESULT"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np
from gensim.models import LdaModel

text, word_list, n_topics, passes, result = sys.argv[1:]
words = Path(word_list).read_text().split()
numbers = {word: i for i, word in enumerate(words)}
bags = [sorted(Counter(numbers[word] for word in line.split()).items())
        for line in Path(text).read_text().splitlines()]
start = time.process_time()
model = LdaModel(bags, int(n_topics), dict(enumerate(words)), chunksize=500, passes=int(passes), alpha="auto",
                 eta=0.05, eval_every=None, random_state=1)
print("seconds", time.process_time() - start)
np.savez(result, topics=model.get_topics().T.astype(float), prior=model.alpha)
