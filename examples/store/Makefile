# `make OPENMP=` builds without threads.
REWC ?= rewc
OPENMP ?= -fopenmp
CFLAGS ?= -O2 -Wall -Wextra

store: main.c build/store.c
	$(CC) $(CFLAGS) $(OPENMP) -Ibuild $^ -o $@ $(LDFLAGS) -lm

# This writes build/store.h too, and in build/store.d a rule that names the modules which the spec uses.
build/store.c: store.rew
	$(REWC) $< -o build --depfile build/store.d

-include build/store.d

clean:
	rm -rf store build

.PHONY: clean
