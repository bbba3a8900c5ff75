EXTENSION = topn
MODULE_big = topn
DATA = $(wildcard topn--*.sql)
OBJS = $(patsubst %.c,%.o,$(wildcard src/*.c src/*/*.c))
PG_CPPFLAGS = -Isrc
PG_CFLAGS = $(CFLAGS_VECTORIZE)
SHLIB_EXPORTS = exports.txt
EXTRA_CLEAN = .build-flags build

REGRESS = $(sort $(basename $(notdir $(wildcard sql/*.sql))))
REGRESS_OPTS = --encoding=UTF8

# JIT cannot inline a plan node, so bitcode would only add a dependency on clang.
override with_llvm = no

# PGXS reads SHLIB_EXPORTS with the awk of the machine that built the server, which may be missing here.
override AWK = awk

PG_CONFIG ?= pg_config

# Debian ships PGXS with the client, so only a header shows that the development files are there.
ifneq ($(wildcard $(shell $(PG_CONFIG) --includedir-server 2>/dev/null)/postgres.h),)
PGXS := $(shell $(PG_CONFIG) --pgxs)
include $(PGXS)
else
all install uninstall installcheck clean:
	$(error $(PG_CONFIG) leads to no PostgreSQL development files. Install those of your server \
	    (postgresql-server-dev-NN on Debian and Ubuntu), or set PG_CONFIG)
endif

# Objects built for another server, or with other flags, are stale.
$(OBJS): $(wildcard src/*.h src/*/*.h) .build-flags
.build-flags: export BUILD_FLAGS = $(VERSION) $(CC) $(CFLAGS) $(CPPFLAGS) $(LDFLAGS)
.build-flags: FORCE
	@echo "$$BUILD_FLAGS" | cmp -s - $@ || echo "$$BUILD_FLAGS" > $@

# Every PGXS target that writes or removes a file waits for this, also under make -j.
install install-lib install-lib-shared installdirs uninstall uninstall-lib: protect-other-topn
protect-other-topn:
	@if grep -qs 'top-n JSONB' '$(DESTDIR)$(datadir)/extension/topn.control'; then \
	    echo "$(DESTDIR)$(datadir)/extension/topn.control belongs to Citus Data's topn," \
	        "an unrelated extension of the same name. The two cannot share a server," \
	        "so nothing was changed." >&2; \
	    exit 1; \
	fi

# Tests that run programs need those of this server.
installcheck: export PATH := $(bindir):$(PATH)

# The targets below set up all they need, and leave any existing server alone.

demo:
	@scripts/with-server -c work_mem=64MB -c jit=off psql -Xq -f scripts/demo.sql

test:
	@scripts/with-server scripts/regress $(REGRESS)

# ARGS=--help lists the options.
bench:
	@bash -c 'source scripts/lib/packages.sh && need python3'
	@bench/run $(ARGS)

lint:
	@scripts/lint

deb:
	@scripts/build-deb

# The last commit, in the form that PGXN takes.
DIST = topn-per-group-$(shell sed -n 's/^  "version": "\(.*\)",/\1/p' META.json)
dist:
	@mkdir -p build/packages
	@git archive --prefix=$(DIST)/ --output=build/packages/$(DIST).zip HEAD
	@echo build/packages/$(DIST).zip

# The checks of docs/testing.md.  ARGS reaches the script.
SAFETY_CHECKS = $(patsubst test/%/run,test-%,$(wildcard test/*/run))
$(SAFETY_CHECKS): test-%:
	@test/$*/run $(ARGS)

.PHONY: $(SAFETY_CHECKS)

.PHONY: FORCE protect-other-topn demo test bench lint deb dist
