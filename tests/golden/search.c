#define m__tree_links(t) REW_PLANE(t, uint32_t, 1)
#define m__tree_tags(t) REW_PLANE(t, uint8_t, 0)
#define m__Node_1(t) REW_PLANE(t, int64_t, 9)

/* Where a fault can arise. */
REW_UNUSED static const rew_site m__sites[] = {
  {"search.rew", "insert", 4, 5, NULL},
  {"search.rew", "depth", 8, 1, NULL},
};


REW_UNUSED static rew_status m__insert(rew_call *cx, rew_tree *t, rew_pos t_at, int64_t key);

REW_UNUSED static rew_status m__depth(rew_call *cx, const rew_tree *t, rew_pos t_at, int64_t key,
    int64_t *result);


/* insert: rewrites t */
REW_UNUSED static rew_status m__insert(rew_call *cx, rew_tree *t, rew_pos t_at, int64_t key)
{
  again:;
  {
    rew_prefetch(m__Node_1(t), m__tree_links(t)[2 * (rew_pos)m__tree_links(t)[t_at]]);
    rew_prefetch(m__tree_links(t), 2 * (rew_pos)m__tree_links(t)[2 * (rew_pos)m__tree_links(t)[t_at]]);
    rew_prefetch(m__Node_1(t), m__tree_links(t)[2 * (rew_pos)m__tree_links(t)[t_at] + 1]);
    rew_prefetch(m__tree_links(t), 2 * (rew_pos)m__tree_links(t)[2 * (rew_pos)m__tree_links(t)[t_at] + 1]);
    uint32_t node = m__tree_links(t)[t_at];
    if (!node /* Empty */)
    {
      /* Empty -> Node(Empty, key, Empty) */
      REW_TRY(rew_at(cx, m__sites + 0, rew_linked_room(&m__tree_store, t, 1)));
      uint32_t fresh = rew_linked_new(&m__tree_store, t);
      m__tree_tags(t)[fresh] = 1 /* Node */;
      m__Node_1(t)[fresh] = key;
      m__tree_links(t)[2 * (rew_pos)fresh] = 0;
      m__tree_links(t)[2 * (rew_pos)fresh + 1] = 0;
      m__tree_links(t)[t_at] = fresh;
      cx->wrote = true;
      return REW_OK;
    }
    /* Node(l, x, r) -> if key < x then Node(insert(l, key), x, r) else Node(l, x, insert(r, key)) */
    int64_t x = m__Node_1(t)[node];
    t_at = 2 * (rew_pos)node + ((key < x) ? 0u : 1u);
    goto again;
  }
}

/* depth: reads t */
REW_UNUSED static rew_status m__depth(rew_call *cx, const rew_tree *t, rew_pos t_at, int64_t key,
    int64_t *result)
{
  if (rew_stack_low(cx))
  {
    return rew_raise(cx, m__sites + 1, REW_TOO_DEEP);
  }
  if (REW_POLL(cx))
  {
    return REW_BAD_INPUT;
  }
  int64_t below = 0;
  struct {
    rew_pos t_at;
    uint32_t site;
  } frames[REW_FRAMES];
  size_t depth = 0;
  again:;
  {
    rew_prefetch(m__Node_1(t), m__tree_links(t)[2 * (rew_pos)m__tree_links(t)[t_at]]);
    rew_prefetch(m__tree_links(t), 2 * (rew_pos)m__tree_links(t)[2 * (rew_pos)m__tree_links(t)[t_at]]);
    rew_prefetch(m__Node_1(t), m__tree_links(t)[2 * (rew_pos)m__tree_links(t)[t_at] + 1]);
    rew_prefetch(m__tree_links(t), 2 * (rew_pos)m__tree_links(t)[2 * (rew_pos)m__tree_links(t)[t_at] + 1]);
    uint32_t node = m__tree_links(t)[t_at];
    if (!node /* Empty */)
    {
      /* Empty -> 0 */
      below = 0;
      goto back;
    }
    /* Node(l, x, r) -> if key < x then 1 + depth(l, key) else 1 + depth(r, key) */
    int64_t x = m__Node_1(t)[node];
    frames[depth].t_at = t_at;
    frames[depth].site = (key < x) ? 0u : 1u;
    t_at = 2 * (rew_pos)node + ((key < x) ? 0u : 1u);
    if (REW_LIKELY(++depth < REW_FRAMES))
    {
      goto again;
    }
    goto deeper;
  }
  deeper:;
  {
    int64_t below2 = 0;
    REW_TRY(m__depth(cx, t, t_at, key, &below2));
    below = below2;
  }
  back:;
  if (!depth)
  {
    *result = below;
    return REW_OK;
  }
  depth--;
  t_at = frames[depth].t_at;
  {
    uint32_t site = frames[depth].site;
    if (site == 0u)
    {
      /* Node(l, x, r) -> if key < x then 1 + depth(l, key) else 1 + depth(r, key) */
      below = rew_add_i64(1, below);
      goto back;
    }
    /* Node(l, x, r) -> if key < x then 1 + depth(l, key) else 1 + depth(r, key) */
    below = rew_add_i64(1, below);
    goto back;
  }
}
