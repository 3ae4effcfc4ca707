# Does pest control reduce cockroaches, and is it worth its cost?
# Copy this folder and ../roaches.csv, run `make -j`, and open out/report.html.

DATA = ../roaches.csv
SEED = 1

# Each model has a file, FAMILY.model.
MODELS = poisson negbinomial zero_inflated_negbinomial

# A target gets its name only once it is whole, so not even `kill -9` leaves half of one.
SAVE = > $@.part && mv $@.part $@ || { rm -f $@.part; false; }
TABLE = --format table

.PHONY: all clean
.SECONDARY:

all: out/report.html

out:
	mkdir -p $@

out/%.prior: %.model $(DATA) | out
	bdasample --prior-only --seed $(SEED) --family $* --model $< $(DATA) $(SAVE)

out/%.draws: %.model $(DATA) | out
	bdasample --seed $(SEED) --family $* --model $< $(DATA) $(SAVE)

# The gate: all that uses a fit depends on this, so nothing is built on chains that have not converged.
out/%.summary: out/%.draws
	bdadiag --check $(TABLE) $< $(SAVE)

out/%.prior-check: out/%.prior
	bdacheck --stat median --stat zeros --stat max $(TABLE) $< $(SAVE)

out/%.check: out/%.draws out/%.summary
	bdacheck --stat zeros --stat sd --stat max $(TABLE) $< $(SAVE)

out/%.sensitivity: out/%.draws out/%.summary
	bdasens $(TABLE) $< $(SAVE)

out/comparison: $(MODELS:%=out/%.draws) $(MODELS:%=out/%.summary)
	bdaloo $(TABLE) $(MODELS:%=out/%.draws) $(SAVE)

out/%.decision: out/%.draws out/%.summary flat.csv losses
	bdapredict --new flat.csv --type mean $< | bdadecide --loss "$$(cat losses)" $(TABLE) $(SAVE)

out/%-zeros.svg: out/%.draws out/%.summary
	bdapredict $< | bdaplot-svg ppc-stat zeros --title '$*' --height 220 $(SAVE)

out/%-effect.svg: out/%.draws out/%.summary
	bdacalc 'ratio = exp(b_treatment)' $< | bdaplot-svg dens ratio --xlabel 'treated / untreated' $(SAVE)

out/%-curve.svg: out/%.draws out/%.summary
	bdapredict --grid roach1=0:100:30 --grid treatment=0,1 --type mean --summary $< | \
	    bdaplot-svg ribbon roach1 --by treatment $(SAVE)

# In the template, a line "@FILE" stands for that file.
out/report.html: report.in include.awk $(shell sed -n 's/^@//p' report.in)
	awk -f include.awk $< $(SAVE)

clean:
	rm -rf out
