# Which of bdanet's methods predicts best, and does a cold posterior beat the true one?
# Copy this folder, run `make -j`, and see out/comparison and out/cold-*.svg.
# It takes a few minutes; for less, set SETS or METHODS.

SETS = diabetes cancer digits
METHODS = ensemble laplace last-layer bbb dropout swag multiswag sgld nuts
TEMPERATURES = 0.01 0.03 0.1 0.3 1 3
SEED = 1

# For every fit; for those of one method; and the share of the rows that is used at all.
OPTIONS = --hidden 30
nuts_OPTIONS = -c 2 -n 100 --warmup 150 --max-depth 7
SHARE = 1

diabetes_MODEL = 'progression ~ .'
cancer_MODEL = 'diagnosis ~ .' -f bernoulli
digits_MODEL = 'digit ~ .' -f categorical

# Simulated responses give the coverage of intervals, and probabilities the calibration error.
diabetes_TYPE = response
cancer_TYPE = mean
digits_TYPE = mean

# A target gets its name only once it is whole.
SAVE = > $@.part && mv $@.part $@ || { rm -f $@.part; false; }

# In a stem such as digits+sgld+0.1: the data, the method, and any temperature.
PARTS = $(subst +, ,$*)
SET = $(word 1,$(PARTS))
METHOD = $(word 2,$(PARTS))
TEMPERATURE = $(word 3,$(PARTS))

.PHONY: all clean
.PRECIOUS: out/%.train out/%.test out/%.draws out/%.log_lik out/cold-%.csv
.SECONDEXPANSION:

all: out/comparison $(SETS:%=out/cold-%.svg)

out:
	mkdir -p $@

# Every fourth row is held out.
out/%.train: %.csv | out
	awk 'NR == 1 || NR % 4 && NR % 100 < 100 * $(SHARE)' $< $(SAVE)

out/%.test: %.csv | out
	awk 'NR == 1 || NR % 4 == 0 && NR % 100 < 100 * $(SHARE)' $< $(SAVE)

out/%.draws: out/$$(SET).train
	bdanet $($(SET)_MODEL) -m $(METHOD) $(TEMPERATURE:%=--temperature %) --seed $(SEED) \
	    $(OPTIONS) $($(METHOD)_OPTIONS) $< $(SAVE)

out/%.log_lik: out/%.draws out/$$(SET).test
	bdapredict --new out/$(SET).test --type log_lik $< | bdascore $(SAVE)

out/%.calibration: out/%.draws out/$$(SET).test
	bdapredict --new out/$(SET).test --type $($(SET)_TYPE) $< | bdascore $(SAVE)

out/comparison: $(foreach set,$(SETS),$(foreach method,$(METHODS), \
                    out/$(set)+$(method).log_lik out/$(set)+$(method).calibration))
	awk -F, -f compare.awk $^ $(SAVE)

out/cold-%.csv: $$(foreach t,$(TEMPERATURES),out/$$*+sgld+$$t.log_lik)
	awk -F, 'BEGIN { print "temperature,log_score" } \
	    $$1 == "log_score" { split(FILENAME, part, /\+|\.log_lik/); print part[3] "," $$2 }' $^ $(SAVE)

out/cold-%.svg: out/cold-%.csv
	bdaplot-svg line temperature log_score --log-x --title '$*' $< $(SAVE)

clean:
	rm -rf out
