/* Prints the median of the last 1,000 numbers for each number on standard input, in static memory.

     rewc median.rew && cc -O2 main.c median.c -lm -o median && seq 2000 | ./median */
#include "median.h"

enum { WIDTH = 1000, LAYERS = 10 };

static char memory[32 << 10], input[BUFSIZ], output[BUFSIZ];

int main(void) {
  setvbuf(stdin, input, _IOFBF, sizeof input);
  setvbuf(stdout, output, _IOFBF, sizeof output);

  median_median state;
  rew_options options = {.buffer = memory, .buffer_bytes = median_median_bytes_for(LAYERS, 0)};
  if (options.buffer_bytes > sizeof memory || median_median_init(&state, &options) != REW_OK) return 1;

  for (double x, m; scanf("%lf", &x) == 1; printf("%.17g\n", m)) {
    if (median_median_step(&state, x, WIDTH, &m) == REW_OK) continue;
    fprintf(stderr, "tick %llu: %s\n", (unsigned long long)state.ticks, median_last_fault()->message);
    return 1;
  }
  return !feof(stdin);
}
