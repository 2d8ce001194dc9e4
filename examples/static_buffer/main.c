/* A timer queue in 512 static bytes. Nothing in this program allocates, not even its output.

     rewc timers.rew && cc main.c timers.c -lm -o timers && ./timers */
#include "timers.h"

static char memory[512], output[256];

int main(void) {
  setvbuf(stdout, output, _IOLBF, sizeof output);

  timers_queue queue;
  rew_options options = {.buffer = memory, .buffer_bytes = sizeof memory};
  if (timers_queue_init(&queue, &options) != REW_OK) return 1;

  /* A full buffer is a fault like any other, and the queue is left as it was. */
  rew_status status;
  uint8_t job = 0;
  while ((status = timers_add(&queue, (job * 37u + 11) % 100, job)) == REW_OK) job++;
  printf("%d timers fit, then %s: %s\n", job, rew_status_text(status), timers_last_fault()->message);

  /* Each job sets its timer again. The node that it has left is reused, so this can go on for ever. */
  uint32_t due;
  for (int tick = 0; tick < 100000; tick++) {
    if (timers_take(&queue, &due, &job) != REW_OK) return 1;
    if (timers_add(&queue, due + 100, job) != REW_OK) return 1;
    if (tick < 3 || tick == 99999) printf("job %d runs at %lu\n", job, (unsigned long)due);
  }
  return 0;
}
