# `make OPENMP=` builds without threads.
REWC ?= rewc
OPENMP ?= -fopenmp
CFLAGS ?= -O2 -Wall -Wextra

store: main.c build/store.c
	$(CC) $(CFLAGS) $(OPENMP) -Ibuild $^ -o $@ $(LDFLAGS) -lm

# This writes build/store.h too.
build/store.c: store.rew
	$(REWC) $< -o build

clean:
	rm -rf store build

.PHONY: clean
