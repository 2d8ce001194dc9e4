#define m__Node_1(t) REW_PLANE(t, int64_t, 1)
#define m__tree_tags(t) REW_PLANE(t, uint8_t, 0)

/* Where a fault can arise. */
REW_UNUSED static const rew_site m__sites[] = {
  {"sweeps.rew", "scale", 3, 1, NULL},
  {"sweeps.rew", "has", 8, 1, NULL},
};


REW_INLINE rew_status m__scale(rew_call *cx, rew_tree *t, rew_pos t_at, int64_t factor);

REW_UNUSED static rew_status m__has(rew_call *cx, const rew_tree *t, rew_pos t_at, int64_t key,
    bool *result);

REW_UNUSED static rew_status m__has__probe_(rew_call *cx, const rew_tree *t, rew_pos t_at, int64_t key,
    bool *result);

typedef struct {
  const rew_call *cx;
  rew_first_fault *failed;
  bool wrote[2];
  bool settled;
  int64_t factor;
} m__scale_sweep;

static bool m__scale_run(const rew_tree *tree, uint64_t first, uint64_t count, void *packed,
    int thread)
{
  m__scale_sweep *frame = (m__scale_sweep *)packed;
  const rew_tree t[1] = {*tree};
  rew_status failed = REW_OK;
  rew_call own, *cx = &own;
  rew_call_branch(frame->cx, cx);
  int64_t factor = frame->factor;
  REW_OMP(simd) /* Node */
  for (uint64_t slot = first; slot < first + count; slot++)
  {
    int64_t Node_1 = m__Node_1(t)[slot];
    m__Node_1(t)[slot] = rew_mul_i64(factor, Node_1);
  }
  cx->wrote = true;
  if (thread == 0)
  {
    frame->wrote[0] |= cx->wrote;
  }
  else
  {
    REW_OMP(critical(rew_tally))
    {
      frame->wrote[1] |= cx->wrote;
    }
  }
  return false;
}
typedef struct {
  const rew_call *cx;
  rew_first_fault *failed;
  bool wrote[2];
  bool settled;
  bool total_0[2];
  int64_t key;
} m__has_sweep;

static bool m__has_run(const rew_tree *tree, uint64_t first, uint64_t count, void *packed, int thread)
{
  m__has_sweep *frame = (m__has_sweep *)packed;
  const rew_tree t[1] = {*tree};
  rew_status failed = REW_OK;
  rew_call own, *cx = &own;
  rew_call_branch(frame->cx, cx);
  uint8_t total_0 = (uint8_t)false;
  int64_t key = frame->key;
  if (__atomic_load_n(&frame->settled, __ATOMIC_RELAXED))
  {
    return true;
  }
  REW_OMP(simd reduction(| : total_0)) /* Node */
  for (uint64_t slot = first; slot < first + count; slot++)
  {
    int64_t Node_1 = m__Node_1(t)[slot];
    uint8_t part = (uint8_t)((uint8_t)(Node_1 == key) & (uint8_t)(int8_t)-(m__tree_tags(t)[slot] == 1));
    total_0 |= part;
  }
  if (thread == 0)
  {
    frame->wrote[0] |= cx->wrote;
    frame->total_0[0] = rew_bit_or_u8(frame->total_0[0], total_0);
  }
  else
  {
    REW_OMP(critical(rew_tally))
    {
      frame->wrote[1] |= cx->wrote;
      frame->total_0[1] = rew_bit_or_u8(frame->total_0[1], total_0);
    }
  }
  if (total_0 != false)
  {
    __atomic_store_n(&frame->settled, true, __ATOMIC_RELAXED);
    return true;
  }
  return false;
}

/* scale: rewrites t */
REW_INLINE rew_status m__scale(rew_call *cx, rew_tree *t, rew_pos t_at, int64_t factor)
{
  if (!rew_slot_tag(&m__tree_store, t, t_at) /* Empty */)
  {
    /* Empty -> Empty */
    return REW_OK;
  }
  m__scale_sweep frame = {cx, NULL, {false, false}, false, factor};
  rew_status status = rew_bfs_sweep(cx, &m__tree_store, t, t_at, m__scale_run, &frame, true);
  cx->wrote |= frame.wrote[0] | frame.wrote[1];
  REW_TRY(rew_at(cx, m__sites + 0, status));
  return REW_OK;
}

/* has: reads t */
REW_UNUSED static rew_status m__has(rew_call *cx, const rew_tree *t, rew_pos t_at, int64_t key,
    bool *result)
{
  if (!rew_slot_tag(&m__tree_store, t, t_at) /* Empty */)
  {
    /* Empty -> false */
    *result = false;
    return REW_OK;
  }
  bool found = 0;
  rew_probe_begin(cx, t->slots / (t_at + 1));
  rew_status outcome = m__has__probe_(cx, t, t_at, key, &found);
  bool finished = outcome != REW_STEP_LIMIT;
  REW_TRY(finished ? outcome : REW_OK);
  if (finished)
  {
    *result = found;
    return REW_OK;
  }
  m__has_sweep frame = {cx, NULL, {false, false}, false, {false, false}, key};
  rew_status status = rew_bfs_sweep(cx, &m__tree_store, t, t_at, m__has_run, &frame, true);
  cx->wrote |= frame.wrote[0] | frame.wrote[1];
  REW_TRY(rew_at(cx, m__sites + 1, status));
  *result = rew_bit_or_u8(frame.total_0[0], frame.total_0[1]);
  return REW_OK;
}

/* has (probe): reads t */
REW_UNUSED static rew_status m__has__probe_(rew_call *cx, const rew_tree *t, rew_pos t_at, int64_t key,
    bool *result)
{
  again:;
  {
    if (rew_probe_spent(cx))
    {
      return REW_STEP_LIMIT;
    }
    if (!rew_slot_tag(&m__tree_store, t, t_at) /* Empty */)
    {
      /* Empty -> false */
      *result = false;
      return REW_OK;
    }
    /* Node(l, x, r) -> x == key || has(l, key) || has(r, key) */
    bool v = 0;
    {
      int64_t x = m__Node_1(t)[t_at];
      if (x == key)
      {
        v = true;
      }
      else
      {
        bool v2 = 0;
        REW_TRY(m__has__probe_(cx, t, 2 * t_at + 1, key, &v2));
        v = v2;
      }
    }
    joined_1:;
    if (v)
    {
      *result = true;
      return REW_OK;
    }
    t_at = 2 * t_at + 2;
    goto again;
  }
}
