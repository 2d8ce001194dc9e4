/* Running a node. It must follow values.h.

   The frame that `rewc` fills is that of a function which only lends its types: first an array of ticks for each
   input, or the inputs of one tick, and then each output. An input goes from there to the node as text. */
#ifndef REW_HOST_TICKS_H
#define REW_HOST_TICKS_H

typedef struct host_node {
  host_frame step;    /* its values are the trees, if there are any, the address of the record, and the inputs */
  host_value *inputs, *outputs;
  uint32_t input_count, output_count;
  bool streamed;      /* it is given one tick at a time */
  uint64_t ticks;
} host_node;

typedef struct host_text {
  char *bytes;
  size_t length;
  FILE *file;
  rew_reader reader;
} host_text;

static rew_status host_print(FILE *file, const host_value *value) {
  return rew_print_value(rew_write_file, file, HOST_SCHEMA, value->type, value->scalars, value->trees);
}

static rew_status host_text_open(host_text *text) {
  return (text->file = open_memstream(&text->bytes, &text->length)) ? REW_OK : REW_NO_MEMORY;
}

static rew_status host_text_close(host_text *text) { return ferror(text->file) | fclose(text->file) ? REW_NO_MEMORY : REW_OK; }

/* Readies the items of an array or a tuple to be read, or with `skipped` 0, the whole. */
static rew_status host_text_of(host_text *text, const host_value *value, size_t skipped) {
  REW_TRY(host_text_open(text));
  REW_TRY(host_print(text->file, value));
  REW_TRY(host_text_close(text));
  rew_reader_open(&text->reader, text->bytes, text->length);
  text->reader.at = skipped;
  return REW_OK;
}

static rew_status host_next_item(host_text *text, host_value *value) {
  REW_TRY(host_read_next(value, &text->reader));
  text->reader.at++;
  return REW_OK;
}

static rew_status host_start(host_node *node, const host_frame *given, const char *name, size_t record_bytes,
                             const rew_options *options) {
  host_frame start;
  char *start_name = (char *)malloc(strlen(name) + sizeof " (start)");
  void *record = calloc(record_bytes, 1);
  if (!start_name || !record) return REW_NO_MEMORY;
  REW_TRY(host_open(&node->step, name, options));
  REW_TRY(host_open(&start, strcat(strcpy(start_name, name), " (start)"), options));
  host_value *trees = host_target(&node->step), *address = node->step.values + (trees != NULL);
  address->scalars->ptr = start.values->scalars->ptr = record;
  node->inputs = address + 1;
  node->input_count = (uint32_t)(host_result(&node->step) - node->inputs);
  node->outputs = given->values + (node->streamed || !node->input_count ? 1 : node->input_count);
  node->output_count = (uint32_t)(host_result(given) - node->outputs);
  for (host_value *value = given->values; !node->streamed && value < node->outputs; value++) value->ragged = true;
  host_bind_to(&start, trees ? trees : host_result(&start), 1, 0);
  return rew_invoke(&start.function->batch, start.columns);
}

static rew_status host_tick(host_node *node) {
  host_bind_to(&node->step, node->outputs, node->output_count, 0);
  REW_TRY(rew_invoke(&node->step.function->batch, node->step.columns));
  node->ticks++;
  return REW_OK;
}

/* Runs one tick, and prints its outputs. */
static rew_status host_one_tick(host_node *node, const host_value *given) {
  host_text text;
  REW_TRY(host_text_of(&text, given, node->input_count > 1));
  for (uint32_t k = 0; k < node->input_count; k++) REW_TRY(host_next_item(&text, &node->inputs[k]));
  free(text.bytes);
  REW_TRY(host_tick(node));
  for (uint32_t k = 0; k < node->output_count; k++) {
    fputs(k ? ", " : node->output_count > 1 ? "(" : "", stdout);
    REW_TRY(host_print(stdout, &node->outputs[k]));
  }
  fputs(node->output_count > 1 ? ")" : "", stdout);
  return REW_OK;
}

static rew_status host_count_ticks(const host_node *node, const host_value *given, uint64_t *count) {
  const rew_field *names = HOST_SCHEMA->fields + node->step.function->first + (node->inputs - node->step.values);
  *count = node->input_count ? rew_vector_length(given->trees->root) : given->scalars->u64;
  for (uint32_t k = 1; k < node->input_count; k++) {
    size_t own = rew_vector_length(given[k].trees->root);
    if (own == *count) continue;
    return rew_fail(REW_BAD_INPUT, "the inputs differ in their numbers of ticks: `%s` has %llu, and `%s` has %zu",
                    names[0].name, (unsigned long long)*count, names[k].name, own);
  }
  return REW_OK;
}

/* Runs them all, and prints an array for each output. The process ends after this, so it frees nothing. */
static rew_status host_all_ticks(host_node *node, const host_value *given) {
  uint64_t count;
  host_text *inputs = (host_text *)calloc(node->input_count + node->output_count, sizeof(host_text));
  if (!inputs) return REW_NO_MEMORY;
  host_text *outputs = inputs + node->input_count;
  REW_TRY(host_count_ticks(node, given, &count));
  for (uint32_t k = 0; k < node->input_count; k++) REW_TRY(host_text_of(&inputs[k], &given[k], 1));
  for (uint32_t k = 0; k < node->output_count; k++) REW_TRY(host_text_open(&outputs[k]));
  while (node->ticks < count) {
    for (uint32_t k = 0; k < node->input_count; k++) REW_TRY(host_next_item(&inputs[k], &node->inputs[k]));
    REW_TRY(host_tick(node));
    for (uint32_t k = 0; k < node->output_count; k++) {
      fputs(node->ticks > 1 ? ", " : "", outputs[k].file);
      if (host_print(outputs[k].file, &node->outputs[k]) != REW_OK) return REW_NO_MEMORY;
    }
  }
  for (uint32_t k = 0; k < node->output_count; k++) REW_TRY(host_text_close(&outputs[k]));
  for (uint32_t k = 0; k < node->output_count; k++) {
    fputs(k ? ", [" : node->output_count > 1 ? "([" : "[", stdout);
    fwrite(outputs[k].bytes, 1, outputs[k].length, stdout);
    putchar(']');
  }
  fputs(node->output_count > 1 ? ")" : "", stdout);
  return REW_OK;
}

#endif
