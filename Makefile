VERSION = 0.1.0
PREFIX = /usr/local
BUILD = build

CFLAGS ?= -O2 -g
# The -f flags let loops vectorise. None of them reorders sums or assumes finite values.
BDA_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wshadow -Wmissing-prototypes $(WERROR) \
	-fopenmp-simd -ffp-contract=fast -fno-math-errno -fno-trapping-math
BDA_CPPFLAGS = -Ilib -D_GNU_SOURCE -DBDA_VERSION='"$(VERSION)"'
BDA_LDLIBS = -Wl,--as-needed -lcsv -lgsl -lgslcblas -lRmath -lm

LIB_SOURCES := $(wildcard lib/*/*.c lib/*/*/*.c)
UNIT_SOURCES := $(wildcard t/unit/test-*.c)
SUPPORT_SOURCES := $(filter-out $(UNIT_SOURCES),$(wildcard t/unit/*.c))
TOOL_SOURCES := $(wildcard cmd/*.c)
SOURCES := $(LIB_SOURCES) $(TOOL_SOURCES) $(UNIT_SOURCES) $(SUPPORT_SOURCES)
HEADERS := $(wildcard lib/*/*.h lib/*/*/*.h t/unit/*.h)
TOOLS := $(TOOL_SOURCES:cmd/%.c=$(BUILD)/bin/%)
UNITS := $(UNIT_SOURCES:t/unit/%.c=$(BUILD)/unit/%)
PAGES := $(wildcard man/*.[157])

LINK = $(CC) $(BDA_CFLAGS) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(BDA_LDLIBS) $(LDLIBS)

.PHONY: all units check clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(TOOLS)

units: $(UNITS)

$(BUILD)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(BDA_CPPFLAGS) $(CPPFLAGS) $(BDA_CFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/libbda.a: $(LIB_SOURCES:%.c=$(BUILD)/obj/%.o)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/%: $(BUILD)/obj/cmd/%.o $(BUILD)/libbda.a
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/unit/%: $(BUILD)/obj/t/unit/%.o $(SUPPORT_SOURCES:%.c=$(BUILD)/obj/%.o) $(BUILD)/libbda.a
	@mkdir -p $(@D)
	$(LINK)

$(BUILD)/unit/%.passed: $(BUILD)/unit/%
	$<
	@touch $@

check: all $(UNITS:=.passed)
	BDA_BUILD=$(abspath $(BUILD)) bats t

clean:
	rm -rf $(BUILD)

-include $(SOURCES:%.c=$(BUILD)/obj/%.d)
