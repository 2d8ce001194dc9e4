REW_STAY_LOADED(m__stay_loaded)
typedef struct { struct rew_node heading; int64_t at_8; } m__Num_record;
static m__Num_record m__Num_constant = {{{{REW_IMMORTAL, 2 /* Num */, 0, 2}}}, 1};
static m__Num_record m__Num_constant_2 = {{{{REW_IMMORTAL, 2 /* Num */, 0, 2}}}, 0};

/* Where a fault can arise. */
REW_UNUSED static const rew_site m__sites[] = {
  {"sharing.rew", "derive", 3, 1, NULL},
  {"sharing.rew", "derive", 6, 5, NULL},
  {"sharing.rew", "derive", 7, 5, NULL},
  {"sharing.rew", "square", 10, 42, NULL},
};


REW_UNUSED static rew_status m__derive(rew_call *cx, rew_link e, rew_link *out);

REW_INLINE rew_status m__square(rew_call *cx, rew_link *e);

typedef struct {
  rew_link e;
  rew_link *out;
} m__derive_frame;

static rew_status m__derive_task(rew_call *cx, void *packed)
{
  m__derive_frame *frame = (m__derive_frame *)packed;
  cx->cache = rew_open_cache();
  return rew_conclude_task(cx, m__derive(cx, frame->e, frame->out));
}

REW_OUTLINE rew_status m__derive_fork(rew_call *cx, uint64_t size, rew_link e, rew_link *out,
    rew_link e2, rew_link *out2, rew_link shared, rew_link shared2)
{
  m__derive_frame call = {e, out};
  m__derive_frame call2 = {e2, out2};
  const rew_task tasks[] = {{m__derive_task, &call}, {m__derive_task, &call2}};
  rew_tasks all = {tasks, NULL, 2, 0, true};
  static REW_THREAD_LOCAL bool brief;
  rew_fork_choice choice = rew_choose_fork(cx, &all, size, &brief);
  if (choice.threads > 1)
  {
    rew_publish(shared);
    rew_publish(shared2);
  }
  REW_TRY(rew_fork(cx, &all, choice));
  return REW_OK;
}

/* derive: reads e, builds its result */
REW_UNUSED static rew_status m__derive(rew_call *cx, rew_link e, rew_link *out)
{
  if (rew_stack_low(cx))
  {
    return rew_raise(cx, m__sites + 0, REW_TOO_DEEP);
  }
  if (REW_POLL(cx))
  {
    return REW_BAD_INPUT;
  }
  again:;
  {
    switch (rew_tag(e))
    {
      case 0: /* X */
      {
        /* X -> Num(1) */
        *out = &m__Num_constant.heading;
        return REW_OK;
      }
      case 2: /* Num */
      {
        /* Num(_) -> Num(0) */
        *out = &m__Num_constant_2.heading;
        return REW_OK;
      }
      case 3: /* Add */
      {
        /* Add(a, b) -> Add(derive(a), derive(b)) */
        if (REW_UNLIKELY(!rew_in_stock(cx->cache, 3, 1)))
        {
          REW_TRY(rew_at(cx, m__sites + 1, rew_restock(cx->cache, cx->origin, 3, 1)));
        }
        rew_link fresh = rew_new(cx->cache, 3 /* Add */, 2, 3);
        REW_CHILD(fresh, 0) = NULL;
        REW_CHILD(fresh, 1) = NULL;
        *out = fresh;
        if (REW_IDLE_THREADS(cx))
        {
          REW_TRY(m__derive_fork(cx, rew_guess_nodes(e), REW_CHILD(e, 0), &REW_CHILD((*out), 0), REW_CHILD(e, 1), &REW_CHILD((*out), 1), REW_CHILD(e, 0), REW_CHILD(e, 1)));
          return REW_OK;
        }
        REW_TRY(m__derive(cx, REW_CHILD(e, 0), &REW_CHILD((*out), 0)));
        rew_link *next_out = &REW_CHILD((*out), 1);
        e = REW_CHILD(e, 1);
        out = next_out;
        goto again;
      }
      default:
      {
        /* Mul(a, b) -> Add(Mul(derive(a), b), Mul(a, derive(b))) */
        if (REW_UNLIKELY(!rew_in_stock(cx->cache, 3, 3)))
        {
          REW_TRY(rew_at(cx, m__sites + 2, rew_restock(cx->cache, cx->origin, 3, 3)));
        }
        rew_link node_1 = REW_ALONE(REW_CHILD(e, 1));
        rew_link node_0 = REW_ALONE(REW_CHILD(e, 0));
        rew_link subtree = rew_share(node_1);
        rew_link subtree2 = rew_share(node_0);
        rew_link fresh = rew_new(cx->cache, 4 /* Mul */, 2, 3);
        REW_CHILD(fresh, 0) = NULL;
        REW_CHILD(fresh, 1) = subtree;
        rew_link fresh2 = rew_new(cx->cache, 4 /* Mul */, 2, 3);
        REW_CHILD(fresh2, 0) = subtree2;
        REW_CHILD(fresh2, 1) = NULL;
        rew_link fresh3 = rew_new(cx->cache, 3 /* Add */, 2, 3);
        REW_CHILD(fresh3, 0) = fresh;
        REW_CHILD(fresh3, 1) = fresh2;
        *out = fresh3;
        if (REW_IDLE_THREADS(cx))
        {
          REW_TRY(m__derive_fork(cx, rew_guess_nodes(e), node_0, &REW_CHILD(REW_CHILD((*out), 0), 0), node_1, &REW_CHILD(REW_CHILD((*out), 1), 1), node_0, node_1));
          return REW_OK;
        }
        REW_TRY(m__derive(cx, node_0, &REW_CHILD(REW_CHILD((*out), 0), 0)));
        rew_link *next_out = &REW_CHILD(REW_CHILD((*out), 1), 1);
        e = node_1;
        out = next_out;
        goto again;
      }
    }
  }
}

/* square: rewrites e */
REW_INLINE rew_status m__square(rew_call *cx, rew_link *e)
{
  rew_link node = *e;
  if (rew_tag(node) == 3 /* Add */)
  {
    /* Add(a, _) -> Mul(a, a) */
    if (!rew_is_own(node))
    {
      REW_TRY(rew_at(cx, m__sites + 3, rew_unshare(cx, e, 2, 3)));
      node = *e;
    }
    rew_link node_0 = REW_ALONE(REW_CHILD(node, 0));
    rew_link node_1 = REW_ALONE(REW_CHILD(node, 1));
    rew_link subtree = rew_share(node_0);
    rew_head(node, 4 /* Mul */, 2, 3);
    REW_CHILD(node, 1) = subtree;
    rew_drop(cx->cache, node_1);
    cx->wrote = true;
    return REW_OK;
  }
  /* _ -> e */
  return REW_OK;
}
