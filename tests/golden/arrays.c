#define m__trie_tags(t) REW_PLANE(t, uint8_t, 0)

/* Where a fault can arise. */
REW_UNUSED static const rew_site m__sites[] = {
  {"arrays.rew", "mark", 5, 75, ""},
  {"arrays.rew", "mark", 6, 30, "an array of length %s does not fit `[int; ..8]`"},
  {"arrays.rew", "scale", 10, 1, NULL},
  {"arrays.rew", "scale", 10, 51, ""},
};

REW_UNFUSED_BEGIN
REW_REQUIRE_IEEE

REW_UNUSED static rew_status m__mark(rew_call *cx, rew_tree *t, rew_pos t_at, uint8_t path,
    int64_t stamp);

REW_UNUSED static rew_status m__scale(rew_call *cx, const void *xs, size_t xs_count, const void *by,
    size_t by_count, rew_link *out);

REW_HOT rew_status m__scale__loop_1_(rew_call *cx, rew_link *acc, int64_t acc2, int64_t i, int64_t v,
    const void *xs, size_t xs_count, const void *by, size_t by_count, int64_t *result);

REW_HOT rew_status m__scale__loop_2_(rew_call *cx, rew_link *acc, int64_t acc2, int64_t i, int64_t v,
    const void *xs, size_t xs_count, const void *by, size_t by_count, int64_t *result);


/* mark: rewrites t */
REW_UNUSED static rew_status m__mark(rew_call *cx, rew_tree *t, rew_pos t_at, uint8_t path,
    int64_t stamp)
{
  again:;
  {
    rew_prefetch(m__trie_tags(t), 16 * t_at + 15);
    if (!rew_slot_tag(&m__trie_store, t, t_at) /* Nil */)
    {
      /* Nil -> Nil */
      return REW_OK;
    }
    /* Node(hits, kids) when path > 1 -> Node(hits, set(kids, path % 2, mark(kids[path % 2], path / 2, stamp))) */
    if (path > 1)
    {
      uint8_t v = rew_mod_u8(path, 2);
      if (REW_UNLIKELY((!((uint64_t)v < (uint64_t)2))))
      {
        return rew_raise_index(cx, m__sites + 0, (uint64_t)v, false, (size_t)2);
      }
      rew_tree *element = t;
      rew_pos element_at = 2 * t_at + 1 + (size_t)(int64_t)v;
      rew_pos next_t_at = element_at;
      uint8_t next_path = rew_div_u8(path, 2);
      t = element;
      t_at = next_t_at;
      path = next_path;
      goto again;
    }
    /* Node(hits, kids) -> Node(push(hits, stamp), kids) */
    int64_t v = (int64_t)(size_t)REW_LENGTH(REW_CELL(t, 1, 72, t_at));
    int64_t v2 = rew_add_i64(v, 1);
    if (REW_UNLIKELY((!((uint64_t)v2 <= (uint64_t)8))))
    {
      return rew_raise_index(cx, m__sites + 1, (uint64_t)v2, true, (size_t)8);
    }
    const size_t length = (size_t)REW_LENGTH(REW_CELL(t, 1, 72, t_at));
    REW_LENGTH(REW_CELL(t, 1, 72, t_at)) = (uint32_t)(length + 1);
    cx->wrote = true;
    REW_AT(int64_t, ((char *)REW_CELL(t, 1, 72, t_at) + 8), v) = stamp;
    cx->wrote = true;
    return REW_OK;
  }
}

/* scale: builds its result */
REW_UNUSED static rew_status m__scale(rew_call *cx, const void *xs, size_t xs_count, const void *by,
    size_t by_count, rew_link *out)
{
  /* Scratch for a new array. */
  rew_link scratch = NULL;
  rew_status fault = REW_OK;
  if (0)
  {
    release_1:;
    rew_drop(cx->cache, rew_detach(&scratch));
    return fault;
  }
  int64_t v = (int64_t)xs_count;
  const size_t length = rew_vector_length(scratch);
  const size_t added = rew_wanted(((0 < v) ? rew_sub_i64(v, 0) : 0));
  REW_TRY_ELSE(rew_at(cx, m__sites + 2, rew_vector_reserve(cx->cache, cx->origin, &scratch, (length + added), 0, 4)), fault, release_1);
  REW_VECTOR(scratch)->length = (length + added);
  int64_t v2 = (int64_t)by_count;
  if (((uint64_t)0 <= (uint64_t)v2) && ((uint64_t)v <= (uint64_t)v2))
  {
    int64_t v3 = 0;
    REW_TRY_ELSE(m__scale__loop_1_(cx, &scratch, 0, 0, v, xs, xs_count, by, by_count, &v3), fault, release_1);
    rew_link subtree = rew_detach(&scratch);
    *out = subtree;
    rew_drop(cx->cache, rew_detach(&scratch));
    return REW_OK;
  }
  int64_t v3 = 0;
  REW_TRY_ELSE(m__scale__loop_2_(cx, &scratch, 0, 0, v, xs, xs_count, by, by_count, &v3), fault, release_1);
  rew_link subtree = rew_detach(&scratch);
  *out = subtree;
  rew_drop(cx->cache, rew_detach(&scratch));
  return REW_OK;
}

/* scale (loop 1): rewrites acc */
REW_HOT rew_status m__scale__loop_1_(rew_call *cx, rew_link *acc, int64_t acc2, int64_t i, int64_t v,
    const void *xs, size_t xs_count, const void *by, size_t by_count, int64_t *result)
{
  rew_link link = *acc;
  acc = &link;
  again:;
  {
    if (i < v)
    {
      float v2 = REW_AT(float, xs, i);
      float v3 = REW_AT(float, by, i);
      REW_AT(float, rew_vector_data(*acc, 0), acc2) = (v2 * v3);
      int64_t next_i = rew_add_i64(i, 1);
      acc2 = rew_add_i64(acc2, 1);
      i = next_i;
      goto again;
    }
    *result = acc2;
    return REW_OK;
  }
}

/* scale (loop 2): rewrites acc */
REW_HOT rew_status m__scale__loop_2_(rew_call *cx, rew_link *acc, int64_t acc2, int64_t i, int64_t v,
    const void *xs, size_t xs_count, const void *by, size_t by_count, int64_t *result)
{
  again:;
  {
    if (i < v)
    {
      int64_t v2 = (int64_t)by_count;
      if (REW_UNLIKELY((!((uint64_t)i < (uint64_t)v2))))
      {
        return rew_raise_index(cx, m__sites + 3, (uint64_t)i, true, (size_t)v2);
      }
      float v3 = REW_AT(float, xs, i);
      float v4 = REW_AT(float, by, i);
      REW_AT(float, rew_vector_data(*acc, 0), acc2) = (v3 * v4);
      int64_t next_i = rew_add_i64(i, 1);
      acc2 = rew_add_i64(acc2, 1);
      i = next_i;
      goto again;
    }
    *result = acc2;
    return REW_OK;
  }
}
REW_UNFUSED_END
