VERSION = 0.3.0
PREFIX = /usr/local
BUILD = build

CFLAGS ?= -O2 -g
MACROS := $(shell $(CC) -dM -E - </dev/null 2>&1 | grep -ow '__x86_64__\|__clang__')
# The kernels are compiled again for each of these, into a library that glibc's loader prefers.
LEVELS = $(if $(filter __x86_64__,$(MACROS)),x86-64-v3 x86-64-v4)
# clang must be told of glibc's vector functions and the widest vectors, and warns of each loop that
# it leaves as it is.
VECTORISING = $(if $(filter __clang__,$(MACROS)),-fveclib=libmvec -mprefer-vector-width=512)
# The last -f flags let loops vectorise. None of them reorders sums or assumes finite values.
BDA_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR) \
	-fPIC -fno-semantic-interposition -fopenmp-simd -ffp-contract=fast -fno-math-errno -fno-trapping-math
BDA_CFLAGS += $(if $(filter __clang__,$(MACROS)),-Wno-pass-failed)
BDA_CPPFLAGS = -Ilib -Icmd -D_GNU_SOURCE -DBDA_VERSION='"$(VERSION)"'
BDA_LDLIBS = -Wl,--as-needed -lcsv -lgsl -lgslcblas -lRmath -lm
# Left out are the checks that UBSan makes at each access, which cost a third of the time. The address
# sanitizer covers null and object-size.
SANITIZE = -O1 -g1 -march=native -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-sanitize=null,object-size,pointer-overflow,alignment

TOOL_SOURCES := $(wildcard cmd/*/main.c)
LIB_SOURCES := $(filter-out $(TOOL_SOURCES),$(wildcard lib/*/*.c lib/*/*/*.c cmd/*/*.c))
KERNEL_SOURCES := $(shell grep -lE '"base/simd.h"|^DEFINE_TERM' $(LIB_SOURCES))
UNIT_SOURCES := $(wildcard t/unit/test-*.c)
SUPPORT_SOURCES := $(filter-out $(UNIT_SOURCES),$(wildcard t/unit/*.c))
SOURCES := $(LIB_SOURCES) $(TOOL_SOURCES) $(UNIT_SOURCES) $(SUPPORT_SOURCES) t/fuzz/fuzz.c
HEADERS := $(wildcard lib/*/*.h lib/*/*/*.h cmd/*/*.h t/unit/*.h)
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
LIBRARY = $(BUILD)/lib/bda/libbda-$(VERSION).so
VARIANTS = $(LEVELS:%=glibc-hwcaps/%/$(notdir $(LIBRARY)))
NAMES := $(TOOL_SOURCES:cmd/%/main.c=%)
TOOLS := $(NAMES:%=$(BUILD)/bin/%)
UNITS := $(UNIT_SOURCES:t/unit/%.c=$(BUILD)/unit/%)
PAGES := $(wildcard man/*.[157])
DATA := $(filter-out %/out $(patsubst %/,%,$(wildcard data/*/)),$(wildcard data/* data/*/*))
SHIPPED = Makefile README NEWS COPYING .ci .clang-format .clang-tidy cmd lib man scripts t $(DATA)
SCRIPTS := $(filter-out scripts/bench,$(wildcard scripts/* t/*.bats t/*.bash)) .ci/run

BINDIR = $(DESTDIR)$(PREFIX)/bin
LIBDIR = $(DESTDIR)$(PREFIX)/lib/bda
MANDIR = $(DESTDIR)$(PREFIX)/share/man
COMPLETIONS = $(DESTDIR)$(PREFIX)/share/bash-completion/completions
DATADIR = $(DESTDIR)$(PREFIX)/share/bda
installed_page = '$(MANDIR)/man$(subst .,,$(suffix $1))/$(notdir $1)'

COMPILE = $(CC) $(BDA_CPPFLAGS) $(CPPFLAGS) $(BDA_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
LINK = $(CC) $(BDA_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(BDA_LDLIBS) $(LDLIBS)
LINK_LIBRARY = $(LINK) -shared -Wl,-soname,$(@F),-Bsymbolic
LINK_PROGRAM = $(LINK) -Wl,-rpath,'$$ORIGIN/../lib/bda'

.PHONY: all units objects check check-sanitized lint install uninstall dist deb clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(TOOLS) $(VARIANTS:%=$(BUILD)/lib/bda/%)

units: all $(UNITS)

objects: $(OBJECTS)

$(BUILD)/headers-found: scripts/packages
	@CC='$(CC) $(CPPFLAGS)' scripts/packages --name-missing
	@mkdir -p $(@D) && touch $@

$(BUILD)/obj/%.o: %.c Makefile | $(BUILD)/headers-found
	@mkdir -p $(@D)
	$(COMPILE)

# Most tools need every kind of model, so they share one copy. It is private, and has no fixed ABI.
# Each tool's own code is in it too, since only a library can be chosen to suit the processor.
# The Debian package keeps libRmath beside it.
$(LIBRARY): $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o)
	@mkdir -p $(@D)
	$(LINK_LIBRARY) -Wl,-rpath,'$$ORIGIN'

define LEVEL_RULES
$(BUILD)/$1/%.o: %.c Makefile | $(BUILD)/headers-found
	@mkdir -p $$(@D)
	$$(COMPILE) -march=$1 $(VECTORISING)

$(BUILD)/lib/bda/glibc-hwcaps/$1/$(notdir $(LIBRARY)): $(KERNEL_SOURCES:%.c=$(BUILD)/$1/%.o) \
	$(patsubst %.c,$(BUILD)/obj/%.o,$(filter-out $(KERNEL_SOURCES),$(LIB_SOURCES)))
	@mkdir -p $$(@D)
	$$(LINK_LIBRARY) -Wl,-rpath,'$$$$ORIGIN/../..'

-include $(KERNEL_SOURCES:%.c=$(BUILD)/$1/%.d)
endef
$(foreach level,$(LEVELS),$(eval $(call LEVEL_RULES,$(level))))

$(BUILD)/support.a: $(SUPPORT_SOURCES:%.c=$(BUILD)/obj/%.o)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/cmd/%/main.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK_PROGRAM)

$(BUILD)/unit/%: $(BUILD)/obj/t/unit/%.o $(BUILD)/support.a $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK_PROGRAM)

$(BUILD)/fuzzer: $(BUILD)/obj/t/fuzz/fuzz.o $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o)
	$(LINK) -fsanitize=fuzzer

$(BUILD)/unit/%.passed: $(BUILD)/unit/% $(VARIANTS:%=$(BUILD)/lib/bda/%)
	$<
	@touch $@

check: all $(UNITS:=.passed)
	BDA_BUILD=$(abspath $(BUILD)) BDA_LEVELS='$(LEVELS)' bats --jobs $$(nproc) \
		$$(bats --help | grep -om 1 -e --no-parallelize-within-files) t

# A few replicates reach the same code as many.
%/sanitized/unit/test-calibration.passed: export BDA_EFFORT = 0.1
%/sanitized/unit/test-regression.passed: export BDA_EFFORT = 0.25

check-sanitized:
	$(MAKE) check BUILD=$(BUILD)/sanitized LEVELS= CFLAGS='$(SANITIZE)'

# One file a run: clang-tidy's analyser carries state from one file to the next. Its search of each
# function is cut short, which makes it several times faster.
$(BUILD)/tidy/%.passed: %.c $(BUILD)/obj/%.o .clang-tidy
	clang-tidy --quiet $< -- $(BDA_CPPFLAGS) -std=c11 -fopenmp-simd -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=20000
	@mkdir -p $(@D) && touch $@

lint: $(SOURCES:%.c=$(BUILD)/tidy/%.passed)
	clang-format --dry-run --Werror $(SOURCES) $(HEADERS)
	shellcheck $(SCRIPTS)
	mandoc -Tlint -Wwarning $(PAGES)
	MYPYPATH=scripts/bench mypy --strict --cache-dir=$(BUILD)/mypy --no-site-packages --ignore-missing-imports \
		--explicit-package-bases scripts/bench
	scripts/check-layers
	scripts/check-assertions

install: all
	install -D -m 755 -t '$(BINDIR)' $(TOOLS)
	install -D -m 644 -t '$(LIBDIR)' $(LIBRARY)
	$(foreach file,$(VARIANTS),install -D -m 644 $(BUILD)/lib/bda/$(file) '$(LIBDIR)/$(file)' &&) true
	$(foreach file,$(DATA),install -D -m 644 $(file) '$(DATADIR)/$(file:data/%=%)' &&) true
	$(foreach page,$(PAGES),install -D -m 644 $(page) $(call installed_page,$(page)) &&) true
	$(foreach tool,$(NAMES),install -D -m 644 scripts/completion.bash '$(COMPLETIONS)/$(tool)' &&) true

uninstall:
	rm -f $(NAMES:%='$(BINDIR)/%') $(NAMES:%='$(COMPLETIONS)/%') '$(LIBDIR)/$(notdir $(LIBRARY))' \
		$(VARIANTS:%='$(LIBDIR)/%')
	rm -f $(DATA:data/%='$(DATADIR)/%') $(foreach page,$(PAGES),$(call installed_page,$(page)))
	for own in '$(DATADIR)' '$(LIBDIR)'; do \
		[ ! -d "$$own" ] || find "$$own" -type d -empty -delete; done

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/bda-$(VERSION).tar.gz --transform 's,^,bda-$(VERSION)/,' --sort=name \
		--owner=0 --group=0 --numeric-owner --exclude=__pycache__ $(SHIPPED)

deb: all
	rm -rf $(BUILD)/deb
	$(MAKE) install DESTDIR=$(BUILD)/deb PREFIX=/usr
	scripts/deb $(BUILD)/deb $(VERSION) $(BUILD)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)
