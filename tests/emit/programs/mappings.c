/* Frees every other one of more trees than the process may have mappings. The argument is that allowance. */
#include "spec.h"

#include "check.h"

static size_t mappings(void) {
  size_t count = 0;
  FILE *lines = fopen("/proc/self/maps", "r");
  for (int c; (c = getc(lines)) != EOF;) count += c == '\n';
  fclose(lines);
  return count;
}

static size_t mapped_pages(void) {
  size_t pages;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(fscanf(file, "%zu", &pages) == 1);
  fclose(file);
  return pages;
}

int main(int count, char **words) {
  CHECK(count == 2);
  size_t allowance = strtoul(words[1], NULL, 10), n = 2 * allowance + 9000, before = mapped_pages();
  spec_tree *trees = malloc(n * sizeof *trees);
  for (size_t i = 0; i < n; i++) {
    OK(spec_tree_init(&trees[i], NULL));
    OK(spec_tree_reserve(&trees[i], 13, 1));
  }
  size_t taken = mapped_pages() - before;
  for (size_t i = 0; i < n; i += 2) spec_tree_free(&trees[i]);
  CHECK(mappings() < allowance / 4 * 3);
  for (size_t i = 1; i < n; i += 2) {
    if (i % 1001 == 0) PARSE(tree, &trees[i], "Node(Empty, 1, Empty)");
    spec_tree_free(&trees[i]);
  }
  CHECK(mappings() < 3000 && mapped_pages() - before < taken / 20);
  return 0;
}
