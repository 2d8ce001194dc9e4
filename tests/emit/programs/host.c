/* A program that loads a module as a shared object, and forks. With OpenMP it has threads of its own too.
   Its arguments are the library and then the steps to take. */
#define _POSIX_C_SOURCE 200809L
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef _OPENMP
static int own;
#pragma omp threadprivate(own)
#endif

static void *library;

/* Enough work for a second thread. */
static int call(void) {
  enum { N = 20000 };
  static int64_t given[N], results[N];
  int (*many)(size_t, const int64_t *, int64_t *, size_t *);
  *(void **)&many = dlsym(library, "spec_fib_many");
  for (int i = 0; i < N; i++) given[i] = 12;
  return many(N, given, results, NULL) == 0 && results[N - 1] == 144;
}

static int threads(void) {
  char line[256];
  int count = 0;
  FILE *status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status)) sscanf(line, "Threads: %d", &count);
  fclose(status);
  return count;
}

/* How many threads have been here before. */
int visit(void) {
  int known = 0;
#ifdef _OPENMP
#pragma omp parallel reduction(+ : known)
  known += own++ > 0;
#endif
  return known;
}

int main(int count, char **words) {
  setvbuf(stdout, NULL, _IONBF, 0);
  for (int i = 2; i < count; i++) {
    const char *step = words[i];
    if (!strcmp(step, "open") && !(library = dlopen(words[1], RTLD_NOW))) return 2;
    if (!strcmp(step, "call") && !call()) return 3;
    if (!strcmp(step, "close") && dlclose(library)) return 4;
    if (!strcmp(step, "loaded")) printf("loaded %d\n", dlopen(words[1], RTLD_NOW | RTLD_NOLOAD) != NULL);
    if (!strcmp(step, "threads")) printf("threads %d\n", threads());
    if (!strcmp(step, "visit")) printf("known %d\n", visit());
    if (!strcmp(step, "rest")) nanosleep(&(struct timespec){0, 100000000}, NULL);
    /* The child takes the steps up to `exit`, and the parent then takes those after it. */
    if (!strcmp(step, "exit")) _exit(0);
    if (!strcmp(step, "fork")) {
      int status;
      if (!fork()) {
        alarm(60);
        continue;
      }
      if (wait(&status) < 0 || status) return 5;
      while (strcmp(words[i], "exit")) i++;
    }
  }
  return 0;
}
