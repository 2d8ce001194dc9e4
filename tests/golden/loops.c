#define m__nat_links(t) REW_PLANE(t, uint32_t, 1)
#define m__nat_tags(t) REW_PLANE(t, uint8_t, 0)

/* Where a fault can arise. */
REW_UNUSED static const rew_site m__sites[] = {
  {"loops.rew", "add", 6, 1, NULL},
  {"loops.rew", "add", 7, 5, NULL},
  {"loops.rew", "add", 8, 5, NULL},
};


REW_UNUSED static rew_status m__even_loop(rew_call *cx, int entry, int64_t argument_0, bool *result);

REW_UNUSED static rew_status m__even(rew_call *cx, int64_t n, bool *result);

REW_UNUSED static rew_status m__odd(rew_call *cx, int64_t n, bool *result);

REW_UNUSED static rew_status m__add_item(rew_call *cx, rew_tree *n, rew_pos n_at, rew_stack *worklist,
    uintptr_t floor, int kind);

REW_INLINE rew_status m__add(rew_call *cx, rew_tree *n, rew_pos n_at);


/* The loop of the functions that end by calling each other. */
REW_UNUSED static rew_status m__even_loop(rew_call *cx, int entry, int64_t argument_0, bool *result)
{
  switch (entry)
  {
    case 0: goto again_0;
    default: goto again_1;
  }
  /* even */
  again_0:;
  {
    int64_t n = argument_0;
    if (n == 0)
    {
      *result = true;
      return REW_OK;
    }
    if (REW_POLL(cx))
    {
      return REW_BAD_INPUT;
    }
    argument_0 = rew_sub_i64(n, 1);
    goto again_1;
  }
  /* odd */
  again_1:;
  {
    int64_t n = argument_0;
    if (n == 0)
    {
      *result = false;
      return REW_OK;
    }
    if (REW_POLL(cx))
    {
      return REW_BAD_INPUT;
    }
    argument_0 = rew_sub_i64(n, 1);
    goto again_0;
  }
}

/* even */
REW_UNUSED static rew_status m__even(rew_call *cx, int64_t n, bool *result)
{
  return m__even_loop(cx, 0, n, result);
}

/* odd */
REW_UNUSED static rew_status m__odd(rew_call *cx, int64_t n, bool *result)
{
  return m__even_loop(cx, 1, n, result);
}

/* A work item of add, and all that it leaves to do. */
REW_UNUSED static rew_status m__add_item(rew_call *cx, rew_tree *n, rew_pos n_at, rew_stack *worklist,
    uintptr_t floor, int kind)
{
  const size_t earlier = worklist->used;
  visit_0:;
  {
    uint32_t node = m__nat_links(n)[n_at];
    switch (m__nat_tags(n)[node])
    {
      case 0: /* Zero */ goto next_item;
      case 1: /* Next */
      {
        n_at = 2 * (rew_pos)node;
        goto visit_0;
      }
      default:
      {
        if (REW_STACK_POINTER() > floor)
        {
          if (!(!m__nat_links(n)[2 * (rew_pos)node]))
          {
            REW_TRY(m__add_item(cx, n, 2 * (rew_pos)node, worklist, floor, 0));
          }
          if (!(!m__nat_links(n)[2 * (rew_pos)node + 1]))
          {
            REW_TRY(m__add_item(cx, n, 2 * (rew_pos)node + 1, worklist, floor, 0));
          }
          goto attempt;
        }
        REW_TRY(rew_at(cx, m__sites + 0, rew_worklist_push(worklist, n_at, 1)));
        REW_TRY(rew_at(cx, m__sites + 0, rew_worklist_push(worklist, 2 * (rew_pos)node + 1, 0)));
        n_at = 2 * (rew_pos)node;
        goto visit_0;
      }
    }
  }
  attempt:;
  {
    uint32_t node = m__nat_links(n)[n_at];
    if (m__nat_tags(n)[node] == 2 /* Plus */)
    {
      uint32_t node_0 = m__nat_links(n)[2 * (rew_pos)node];
      switch (m__nat_tags(n)[node_0])
      {
        case 0: /* Zero */
        {
          /* Plus(Zero, b) -> b */
          REW_TRY(rew_at(cx, m__sites + 1, rew_count_step(cx)));
          uint32_t node_1 = m__nat_links(n)[2 * (rew_pos)node + 1];
          m__nat_links(n)[n_at] = node_1;
          rew_linked_release(&m__nat_store, n, node);
          cx->wrote = true;
          goto next_item;
        }
        case 1: /* Next */
        {
          /* Plus(Next(a), b) -> Next(Plus(a, b)) */
          REW_TRY(rew_at(cx, m__sites + 2, rew_count_step(cx)));
          uint32_t node_1 = m__nat_links(n)[2 * (rew_pos)node + 1];
          m__nat_tags(n)[node] = 1 /* Next */;
          m__nat_links(n)[2 * (rew_pos)node + 1] = 0;
          m__nat_tags(n)[node_0] = 2 /* Plus */;
          m__nat_links(n)[2 * (rew_pos)node_0 + 1] = node_1;
          cx->wrote = true;
          n_at = 2 * (rew_pos)m__nat_links(n)[n_at];
          goto attempt;
        }
        default: goto next_item;
      }
    }
    goto next_item;
  }
  next_item:;
  if (worklist->used == earlier)
  {
    return REW_OK;
  }
  switch (rew_worklist_pop(worklist, &n_at))
  {
    case 0: goto visit_0;
    default: goto attempt;
  }
}

/* add: rewrites n */
REW_INLINE rew_status m__add(rew_call *cx, rew_tree *n, rew_pos n_at)
{
  rew_stack worklist[1];
  rew_stack_open(worklist, cx->origin);
  uintptr_t floor = rew_nesting_floor(cx);
  rew_status status = m__add_item(cx, n, n_at, worklist, floor, 0);
  rew_stack_close(worklist);
  return status;
}
