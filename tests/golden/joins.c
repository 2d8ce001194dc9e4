#define m__Node_1(t) REW_PLANE(t, int64_t, 1)
#define m__tree_tags(t) REW_PLANE(t, uint8_t, 0)

/* Where a fault can arise. */
REW_UNUSED static const rew_site m__sites[] = {
  {"joins.rew", "turn", 4, 38, NULL},
  {"joins.rew", "turn", 4, 95, NULL},
  {"joins.rew", "leftmost", 13, 90, NULL},
};


REW_OUTLINE void m__tree_store_move_layer(const rew_tree *t, rew_pos from, rew_pos to, int k)
{
  rew_bfs_on_layer(&m__tree_store, t, REW_STEP_MOVE, from, to, k, true);
}

REW_OUTLINE void m__tree_store_swap_layer(const rew_tree *t, rew_pos from, rew_pos to, int k)
{
  rew_bfs_on_layer(&m__tree_store, t, REW_STEP_SWAP, from, to, k, true);
}

REW_OUTLINE void m__tree_store_drop_layer(const rew_tree *t, rew_pos from, rew_pos to, int k)
{
  rew_bfs_on_layer(&m__tree_store, t, REW_STEP_DROP, from, to, k, true);
}

/* Moves, by child index: .0.0 -> .0, .0.1 -> .1.0, .1 -> .1.1 */
static const rew_statement m__moves_1_tiled_statements[] = {
  {REW_STEP_MOVE, {2, 2}, {4, 6}, {2, 2}, {2, 1}}, /* .1(.1)^k.0 -> .1.1(.1)^k.0 */
  {REW_STEP_MOVE, {4, 4}, {4, 5}, {1, 0}, {1, 0}}, /* .0.1 -> .1.0 */
  {REW_STEP_MOVE, {4, 3}, {2, 1}, {2, 1}, {2, 2}}, /* .0.0(.0)^k.1 -> .0(.0)^k.1 */
  {REW_STEP_MOVE | REW_STEP_SLOT, {2, 2}, {4, 6}, {2, 2}, {1, 0}}, /* .1(.1)^k -> .1.1(.1)^k */
  {REW_STEP_MOVE | REW_STEP_SLOT, {4, 3}, {2, 1}, {2, 1}, {1, 0}}, /* .0.0(.0)^k -> .0(.0)^k */
};

REW_OUTLINE rew_status m__moves_1_tiled(rew_tree *t, rew_pos p)
{
  uint64_t reach = 0;
  reach = rew_bfs_reach(t, 2 * p + 2, 2, reach);
  REW_TRY(rew_bfs_room(&m__tree_store, t, p, reach));
  rew_bfs_clear(&m__tree_store, t, 2 * p + 1);
  int n = 1;
  n = rew_bfs_spine(t, 2 * p + 2, 2, 2, n);
  n = rew_bfs_spine(t, 4 * p + 3, 2, 1, n);
  rew_chain chain;
  rew_chain_open(&chain, t, p);
  for (int i = -n + 1; i <= 0; i += 1)
  {
    rew_chain_add(&chain, &m__moves_1_tiled_statements[0], -i);
  }
  rew_chain_add(&chain, &m__moves_1_tiled_statements[1], 0);
  for (int i = 0; i < n; i += 1)
  {
    rew_chain_add(&chain, &m__moves_1_tiled_statements[2], i);
  }
  for (int i = -n + 1; i <= 0; i += 1)
  {
    rew_chain_add(&chain, &m__moves_1_tiled_statements[3], -i);
  }
  for (int i = 0; i < n; i += 1)
  {
    rew_chain_add(&chain, &m__moves_1_tiled_statements[4], i);
  }
  rew_chain_run(&chain);
  return REW_OK;
}

REW_OUTLINE rew_status m__moves_1_layered(rew_tree *t, rew_pos p)
{
  int n = rew_bfs_layers(&m__tree_store, t, p, REW_WIDEST_LAYER);
  if (n == 0)
  {
    return m__moves_1_tiled(t, p);
  }
  if (!rew_bfs_has(&m__tree_store, t, p, n))
  {
    uint64_t reach = 0;
    reach = rew_bfs_reach(t, 2 * p + 2, 2, reach);
    REW_TRY(rew_bfs_room(&m__tree_store, t, p, reach));
  }
  rew_bfs_clear(&m__tree_store, t, 2 * p + 1);
  for (int i2 = -n + 2; i2 <= 0; i2 += 1)
  {
    m__tree_store_move_layer(t, 2 * p + 2, 4 * p + 6, -i2);
  }
  for (int i2 = 0; i2 < n - 2; i2 += 1)
  {
    m__tree_store_move_layer(t, 4 * p + 4, 4 * p + 5, i2);
  }
  for (int i2 = 0; i2 < n - 2; i2 += 1)
  {
    m__tree_store_move_layer(t, 4 * p + 3, 2 * p + 1, i2);
  }
  return REW_OK;
}

REW_INLINE rew_status m__moves_1(rew_tree *t, rew_pos p)
{
  if (
      !rew_bfs_has(&m__tree_store, t, p, 2) ||
      !rew_bfs_ends(&m__tree_store, t, p, 3, 8 * p + 7, 8) ||
      (!rew_bfs_has(&m__tree_store, t, p, 3) && (rew_bfs_any(&m__tree_store, t, 4 * p + 5, 1) || rew_bfs_any(&m__tree_store, t, 4 * p + 6, 1)))
    )
  {
    return m__moves_1_layered(t, p);
  }
  rew_tree own = *t;
  rew_slot_set_tag(&m__tree_store, &own, 2 * p + 1, 0);
  rew_bfs_move_few(&m__tree_store, &own, 4 * p + 5, 8 * p + 13, 1);
  rew_bfs_move_few(&m__tree_store, &own, 4 * p + 4, 4 * p + 5, 1);
  rew_bfs_move_few(&m__tree_store, &own, 4 * p + 6, 8 * p + 14, 1);
  rew_bfs_move_few(&m__tree_store, &own, 2 * p + 2, 4 * p + 6, 1);
  rew_bfs_move_few(&m__tree_store, &own, 4 * p + 3, 2 * p + 1, 1);
  return REW_OK;
}

/* Moves, by child index: .0.1 -> .1.0, .1 -> .1.1 */
static const rew_statement m__moves_2_tiled_statements[] = {
  {REW_STEP_MOVE, {2, 2}, {4, 6}, {2, 2}, {2, 1}}, /* .1(.1)^k.0 -> .1.1(.1)^k.0 */
  {REW_STEP_MOVE, {4, 4}, {4, 5}, {1, 0}, {1, 0}}, /* .0.1 -> .1.0 */
  {REW_STEP_MOVE | REW_STEP_SLOT, {2, 2}, {4, 6}, {2, 2}, {1, 0}}, /* .1(.1)^k -> .1.1(.1)^k */
};

REW_OUTLINE rew_status m__moves_2_tiled(rew_tree *t, rew_pos p)
{
  uint64_t reach = 0;
  reach = rew_bfs_reach(t, 2 * p + 2, 2, reach);
  REW_TRY(rew_bfs_room(&m__tree_store, t, p, reach));
  rew_bfs_clear(&m__tree_store, t, 2 * p + 1);
  int n = 1;
  n = rew_bfs_spine(t, 2 * p + 2, 2, 2, n);
  rew_chain chain;
  rew_chain_open(&chain, t, p);
  for (int i = -n + 1; i <= 0; i += 1)
  {
    rew_chain_add(&chain, &m__moves_2_tiled_statements[0], -i);
  }
  rew_chain_add(&chain, &m__moves_2_tiled_statements[1], 0);
  for (int i = -n + 1; i <= 0; i += 1)
  {
    rew_chain_add(&chain, &m__moves_2_tiled_statements[2], -i);
  }
  rew_chain_run(&chain);
  return REW_OK;
}

REW_OUTLINE rew_status m__moves_2_layered(rew_tree *t, rew_pos p)
{
  int n = rew_bfs_layers(&m__tree_store, t, p, REW_WIDEST_LAYER);
  if (n == 0)
  {
    return m__moves_2_tiled(t, p);
  }
  if (!rew_bfs_has(&m__tree_store, t, p, n))
  {
    uint64_t reach = 0;
    reach = rew_bfs_reach(t, 2 * p + 2, 2, reach);
    REW_TRY(rew_bfs_room(&m__tree_store, t, p, reach));
  }
  rew_bfs_clear(&m__tree_store, t, 2 * p + 1);
  for (int i = -n + 2; i <= 0; i += 1)
  {
    if (n + i >= 3)
    {
      m__tree_store_move_layer(t, 4 * p + 4, 4 * p + 5, -i);
    }
    m__tree_store_move_layer(t, 2 * p + 2, 4 * p + 6, -i);
  }
  return REW_OK;
}

REW_INLINE rew_status m__moves_2(rew_tree *t, rew_pos p)
{
  if (
      !rew_bfs_has(&m__tree_store, t, p, 2) ||
      !rew_bfs_ends(&m__tree_store, t, p, 3, 8 * p + 7, 8) ||
      (!rew_bfs_has(&m__tree_store, t, p, 3) && (rew_bfs_any(&m__tree_store, t, 4 * p + 5, 1) || rew_bfs_any(&m__tree_store, t, 4 * p + 6, 1)))
    )
  {
    return m__moves_2_layered(t, p);
  }
  rew_tree own = *t;
  rew_slot_set_tag(&m__tree_store, &own, 2 * p + 1, 0);
  rew_bfs_move_few(&m__tree_store, &own, 4 * p + 5, 8 * p + 13, 1);
  rew_bfs_move_few(&m__tree_store, &own, 4 * p + 4, 4 * p + 5, 1);
  rew_bfs_move_few(&m__tree_store, &own, 4 * p + 6, 8 * p + 14, 1);
  rew_bfs_move_few(&m__tree_store, &own, 2 * p + 2, 4 * p + 6, 1);
  return REW_OK;
}

/* Moves, by child index: .0.0.0 -> .0, .0.0.1 -> .1.0, .0.1 -> .1.1.0, .1 -> .1.1.1 */
static const rew_statement m__moves_3_tiled_statements[] = {
  {REW_STEP_MOVE, {2, 2}, {8, 14}, {4, 6}, {2, 1}}, /* .1(.1.1)^k.0 -> .1.1.1(.1.1)^k.0 */
  {REW_STEP_MOVE, {8, 8}, {4, 5}, {1, 0}, {1, 0}}, /* .0.0.1 -> .1.0 */
  {REW_STEP_MOVE, {8, 7}, {2, 1}, {4, 3}, {4, 4}}, /* .0.0.0(.0.0)^k.0.1 -> .0(.0.0)^k.0.1 */
  {REW_STEP_MOVE, {2, 2}, {8, 14}, {4, 6}, {4, 5}}, /* .1(.1.1)^k.1.0 -> .1.1.1(.1.1)^k.1.0 */
  {REW_STEP_MOVE, {4, 4}, {8, 13}, {1, 0}, {1, 0}}, /* .0.1 -> .1.1.0 */
  {REW_STEP_MOVE, {8, 7}, {2, 1}, {4, 3}, {2, 2}}, /* .0.0.0(.0.0)^k.1 -> .0(.0.0)^k.1 */
  {REW_STEP_MOVE | REW_STEP_SLOT, {2, 2}, {8, 14}, {4, 6}, {1, 0}}, /* .1(.1.1)^k -> .1.1.1(.1.1)^k */
  {REW_STEP_MOVE | REW_STEP_SLOT, {2, 2}, {8, 14}, {4, 6}, {2, 2}}, /* .1(.1.1)^k.1 -> .1.1.1(.1.1)^k.1 */
  {REW_STEP_MOVE | REW_STEP_SLOT, {8, 7}, {2, 1}, {4, 3}, {1, 0}}, /* .0.0.0(.0.0)^k -> .0(.0.0)^k */
  {REW_STEP_MOVE | REW_STEP_SLOT, {8, 7}, {2, 1}, {4, 3}, {2, 1}}, /* .0.0.0(.0.0)^k.0 -> .0(.0.0)^k.0 */
};

REW_OUTLINE rew_status m__moves_3_tiled(rew_tree *t, rew_pos p)
{
  uint64_t reach = 0;
  reach = rew_bfs_reach(t, 4 * p + 4, 3, reach);
  reach = rew_bfs_reach(t, 2 * p + 2, 3, reach);
  REW_TRY(rew_bfs_room(&m__tree_store, t, p, reach));
  rew_bfs_clear(&m__tree_store, t, 2 * p + 1);
  rew_bfs_clear(&m__tree_store, t, 4 * p + 3);
  int n = 1;
  n = rew_bfs_spine(t, 2 * p + 2, 4, 6, n);
  n = rew_bfs_spine(t, 8 * p + 7, 4, 3, n);
  rew_chain chain;
  rew_chain_open(&chain, t, p);
  for (const rew_statement *orbit = m__moves_3_tiled_statements + 0; orbit < m__moves_3_tiled_statements + 6; orbit += 3)
  {
    for (int i = -n + 1; i <= 0; i += 1)
    {
      rew_chain_add(&chain, &orbit[0], -i);
    }
    rew_chain_add(&chain, &orbit[1], 0);
    for (int i = 0; i < n; i += 1)
    {
      rew_chain_add(&chain, &orbit[2], i);
    }
  }
  for (const rew_statement *orbit = m__moves_3_tiled_statements + 6; orbit < m__moves_3_tiled_statements + 8; orbit += 1)
  {
    for (int i = -n + 1; i <= 0; i += 1)
    {
      rew_chain_add(&chain, &orbit[0], -i);
    }
  }
  for (const rew_statement *orbit = m__moves_3_tiled_statements + 8; orbit < m__moves_3_tiled_statements + 10; orbit += 1)
  {
    for (int i = 0; i < n; i += 1)
    {
      rew_chain_add(&chain, &orbit[0], i);
    }
  }
  rew_chain_run(&chain);
  return REW_OK;
}

REW_OUTLINE rew_status m__moves_3_layered(rew_tree *t, rew_pos p)
{
  int n = rew_bfs_layers(&m__tree_store, t, p, REW_WIDEST_LAYER);
  if (n == 0)
  {
    return m__moves_3_tiled(t, p);
  }
  if (!rew_bfs_has(&m__tree_store, t, p, n + 1))
  {
    uint64_t reach = 0;
    reach = rew_bfs_reach(t, 4 * p + 4, 3, reach);
    reach = rew_bfs_reach(t, 2 * p + 2, 3, reach);
    REW_TRY(rew_bfs_room(&m__tree_store, t, p, reach));
  }
  rew_bfs_clear(&m__tree_store, t, 2 * p + 1);
  rew_bfs_clear(&m__tree_store, t, 4 * p + 3);
  for (int i2 = -n + 2; i2 <= 0; i2 += 1)
  {
    m__tree_store_move_layer(t, 2 * p + 2, 8 * p + 14, -i2);
  }
  for (int i2 = 0; i2 < n - 3; i2 += 1)
  {
    m__tree_store_move_layer(t, 8 * p + 8, 4 * p + 5, i2);
  }
  for (int i2 = 0; i2 < n - 2; i2 += 1)
  {
    m__tree_store_move_layer(t, 4 * p + 4, 8 * p + 13, i2);
  }
  for (int i2 = 0; i2 < n - 3; i2 += 1)
  {
    m__tree_store_move_layer(t, 8 * p + 7, 2 * p + 1, i2);
  }
  return REW_OK;
}

REW_INLINE rew_status m__moves_3(rew_tree *t, rew_pos p)
{
  if (
      !rew_bfs_has(&m__tree_store, t, p, 2) ||
      !rew_bfs_ends(&m__tree_store, t, p, 3, 8 * p + 7, 8) ||
      (!rew_bfs_has(&m__tree_store, t, p, 4) && (rew_bfs_any(&m__tree_store, t, 4 * p + 5, 1) || rew_bfs_any(&m__tree_store, t, 4 * p + 4, 1) || rew_bfs_any(&m__tree_store, t, 2 * p + 2, 1) || rew_bfs_any(&m__tree_store, t, 4 * p + 6, 1)))
    )
  {
    return m__moves_3_layered(t, p);
  }
  rew_tree own = *t;
  rew_slot_set_tag(&m__tree_store, &own, 2 * p + 1, 0);
  rew_slot_set_tag(&m__tree_store, &own, 4 * p + 3, 0);
  rew_bfs_move_few(&m__tree_store, &own, 4 * p + 5, 16 * p + 29, 1);
  rew_bfs_move_few(&m__tree_store, &own, 4 * p + 4, 8 * p + 13, 1);
  rew_bfs_move_few(&m__tree_store, &own, 2 * p + 2, 8 * p + 14, 1);
  rew_bfs_move_few(&m__tree_store, &own, 4 * p + 6, 16 * p + 30, 1);
  return REW_OK;
}

REW_INLINE rew_status m__turn(rew_call *cx, const rew_tree *t, rew_pos t_at, rew_tree *out,
    rew_pos out_at);

REW_INLINE rew_status m__turns(rew_call *cx, rew_tree *t, rew_pos t_at, int64_t k);

REW_UNUSED static rew_status m__leftmost(rew_call *cx, const rew_tree *t, rew_pos t_at, rew_tree *out,
    rew_pos out_at);

REW_UNUSED static rew_status m__least(rew_call *cx, const rew_tree *t, rew_pos t_at, int64_t *result);

REW_UNUSED static rew_status m__leftmost_2(rew_call *cx, const rew_tree *t, rew_pos t_at,
    void **result, uint64_t *result2);


/* turn: reads t, builds its result */
REW_INLINE rew_status m__turn(rew_call *cx, const rew_tree *t, rew_pos t_at, rew_tree *out,
    rew_pos out_at)
{
  {
    if (!rew_slot_tag(&m__tree_store, t, t_at) /* Empty */)
    {
      goto state_1;
    }
    if (!rew_slot_tag(&m__tree_store, t, 2 * t_at + 1) /* Empty */)
    {
      goto state_1;
    }
    /* Node(Node(a, x, b), y, c) -> Node(a, x, Node(b, y, c)) */
    int64_t x = m__Node_1(t)[2 * t_at + 1];
    int64_t y = m__Node_1(t)[t_at];
    REW_TRY(rew_at(cx, m__sites + 0, rew_bfs_room(&m__tree_store, out, out_at, 1)));
    REW_TRY(rew_at(cx, m__sites + 0, rew_bfs_room_for(&m__tree_store, out, out_at, 1, t, 4 * t_at + 3)));
    REW_TRY(rew_at(cx, m__sites + 0, rew_bfs_room_for(&m__tree_store, out, out_at, 2, t, 4 * t_at + 4)));
    REW_TRY(rew_at(cx, m__sites + 0, rew_bfs_room_for(&m__tree_store, out, out_at, 2, t, 2 * t_at + 2)));
    m__tree_tags(out)[out_at] = 1 /* Node */;
    m__Node_1(out)[out_at] = x;
    m__tree_tags(out)[2 * out_at + 2] = 1 /* Node */;
    m__Node_1(out)[2 * out_at + 2] = y;
    rew_bfs_copy(&m__tree_store, out, 2 * out_at + 1, t, 4 * t_at + 3);
    rew_bfs_copy(&m__tree_store, out, 4 * out_at + 5, t, 4 * t_at + 4);
    rew_bfs_copy(&m__tree_store, out, 4 * out_at + 6, t, 2 * t_at + 2);
    return REW_OK;
  }
  state_1:;
  {
    /* _ -> t */
    REW_TRY(rew_at(cx, m__sites + 1, rew_bfs_room_for(&m__tree_store, out, out_at, 0, t, t_at)));
    rew_bfs_copy(&m__tree_store, out, out_at, t, t_at);
    return REW_OK;
  }
}

/* turns: rewrites t */
REW_INLINE rew_status m__turns(rew_call *cx, rew_tree *t, rew_pos t_at, int64_t k)
{
  /* _ ->
       let once = if k > 0 then turn(t) else t in
       let twice = if k > 1 then turn(once) else once in ... */
  {
    if (k > 0)
    {
      {
        if (!rew_slot_tag(&m__tree_store, t, t_at) /* Empty */)
        {
          goto state_2;
        }
        if (!rew_slot_tag(&m__tree_store, t, 2 * t_at + 1) /* Empty */)
        {
          goto state_2;
        }
        /* Node(Node(a, x, b), y, c) -> Node(a, x, Node(b, y, c)) */
        int64_t Node_1 = m__Node_1(t)[2 * t_at + 1];
        int64_t Node_12 = m__Node_1(t)[t_at];
        REW_TRY(rew_at(cx, m__sites + 0, m__moves_1(t, t_at)));
        m__tree_tags(t)[t_at] = 1 /* Node */;
        m__Node_1(t)[t_at] = Node_1;
        m__tree_tags(t)[2 * t_at + 2] = 1 /* Node */;
        m__Node_1(t)[2 * t_at + 2] = Node_12;
        cx->wrote = true;
        goto joined_1;
      }
      state_2:;
      {
        /* _ -> t */
        goto joined_1;
      }
    }
    else
    {
    }
  }
  joined_1:;
  if (k > 1)
  {
    {
      if (!rew_slot_tag(&m__tree_store, t, t_at) /* Empty */)
      {
        goto state_3;
      }
      if (!rew_slot_tag(&m__tree_store, t, 2 * t_at + 1) /* Empty */)
      {
        goto state_3;
      }
      /* Node(Node(a, x, b), y, c) -> Node(a, x, Node(b, y, c)) */
      if (k > 2)
      {
        if (!rew_slot_tag(&m__tree_store, t, 4 * t_at + 3) /* Empty */)
        {
          /* _ -> t */
          int64_t Node_1 = m__Node_1(t)[2 * t_at + 1];
          int64_t Node_12 = m__Node_1(t)[t_at];
          REW_TRY(rew_at(cx, m__sites + 1, m__moves_2(t, t_at)));
          m__tree_tags(t)[t_at] = 1 /* Node */;
          m__Node_1(t)[t_at] = Node_1;
          m__tree_tags(t)[2 * t_at + 2] = 1 /* Node */;
          m__Node_1(t)[2 * t_at + 2] = Node_12;
          cx->wrote = true;
          return REW_OK;
        }
        /* Node(Node(a, x, b), y, c) -> Node(a, x, Node(b, y, c)) */
        int64_t Node_1 = m__Node_1(t)[4 * t_at + 3];
        int64_t Node_12 = m__Node_1(t)[2 * t_at + 1];
        int64_t Node_13 = m__Node_1(t)[t_at];
        REW_TRY(rew_at(cx, m__sites + 0, m__moves_3(t, t_at)));
        m__tree_tags(t)[t_at] = 1 /* Node */;
        m__Node_1(t)[t_at] = Node_1;
        m__tree_tags(t)[2 * t_at + 2] = 1 /* Node */;
        m__Node_1(t)[2 * t_at + 2] = Node_12;
        m__tree_tags(t)[4 * t_at + 6] = 1 /* Node */;
        m__Node_1(t)[4 * t_at + 6] = Node_13;
        cx->wrote = true;
        return REW_OK;
      }
      int64_t Node_1 = m__Node_1(t)[2 * t_at + 1];
      int64_t Node_12 = m__Node_1(t)[t_at];
      REW_TRY(rew_at(cx, m__sites + 0, m__moves_1(t, t_at)));
      m__tree_tags(t)[t_at] = 1 /* Node */;
      m__Node_1(t)[t_at] = Node_1;
      m__tree_tags(t)[2 * t_at + 2] = 1 /* Node */;
      m__Node_1(t)[2 * t_at + 2] = Node_12;
      cx->wrote = true;
      return REW_OK;
    }
    state_3:;
    {
      /* _ -> t */
      if (k > 2)
      {
        {
          if (!rew_slot_tag(&m__tree_store, t, t_at) /* Empty */)
          {
            goto state_4;
          }
          if (!rew_slot_tag(&m__tree_store, t, 2 * t_at + 1) /* Empty */)
          {
            goto state_4;
          }
          /* Node(Node(a, x, b), y, c) -> Node(a, x, Node(b, y, c)) */
          int64_t Node_1 = m__Node_1(t)[2 * t_at + 1];
          int64_t Node_12 = m__Node_1(t)[t_at];
          REW_TRY(rew_at(cx, m__sites + 0, m__moves_1(t, t_at)));
          m__tree_tags(t)[t_at] = 1 /* Node */;
          m__Node_1(t)[t_at] = Node_1;
          m__tree_tags(t)[2 * t_at + 2] = 1 /* Node */;
          m__Node_1(t)[2 * t_at + 2] = Node_12;
          cx->wrote = true;
          return REW_OK;
        }
        state_4:;
        {
          /* _ -> t */
          return REW_OK;
        }
      }
      return REW_OK;
    }
  }
  if (k > 2)
  {
    {
      if (!rew_slot_tag(&m__tree_store, t, t_at) /* Empty */)
      {
        goto state_5;
      }
      if (!rew_slot_tag(&m__tree_store, t, 2 * t_at + 1) /* Empty */)
      {
        goto state_5;
      }
      /* Node(Node(a, x, b), y, c) -> Node(a, x, Node(b, y, c)) */
      int64_t Node_1 = m__Node_1(t)[2 * t_at + 1];
      int64_t Node_12 = m__Node_1(t)[t_at];
      REW_TRY(rew_at(cx, m__sites + 0, m__moves_1(t, t_at)));
      m__tree_tags(t)[t_at] = 1 /* Node */;
      m__Node_1(t)[t_at] = Node_1;
      m__tree_tags(t)[2 * t_at + 2] = 1 /* Node */;
      m__Node_1(t)[2 * t_at + 2] = Node_12;
      cx->wrote = true;
      return REW_OK;
    }
    state_5:;
    {
      /* _ -> t */
      return REW_OK;
    }
  }
  return REW_OK;
}

/* leftmost: reads t, builds its result */
REW_UNUSED static rew_status m__leftmost(rew_call *cx, const rew_tree *t, rew_pos t_at, rew_tree *out,
    rew_pos out_at)
{
  again:;
  {
    rew_prefetch(m__tree_tags(t), 16 * t_at + 15);
    {
      if (!rew_slot_tag(&m__tree_store, t, t_at) /* Empty */)
      {
        goto state_1;
      }
      if (!rew_slot_tag(&m__tree_store, t, 2 * t_at + 1) /* Empty */)
      {
        goto state_1;
      }
      /* Node(Node(_, _, _) as l, _, _) -> leftmost(l) */
      t_at = 2 * t_at + 1;
      goto again;
    }
    state_1:;
    {
      /* _ -> t */
      REW_TRY(rew_at(cx, m__sites + 2, rew_bfs_room_for(&m__tree_store, out, out_at, 0, t, t_at)));
      rew_bfs_copy(&m__tree_store, out, out_at, t, t_at);
      return REW_OK;
    }
  }
}

/* least: reads t */
REW_UNUSED static rew_status m__least(rew_call *cx, const rew_tree *t, rew_pos t_at, int64_t *result)
{
  void *v = 0;
  uint64_t v2 = 0;
  REW_TRY(m__leftmost_2(cx, t, t_at, &v, &v2));
  const rew_tree *found = (const rew_tree *)v;
  rew_pos found_at = v2;
  if (!rew_slot_tag(&m__tree_store, found, found_at) /* Empty */)
  {
    /* Empty -> 0 */
    *result = 0;
    return REW_OK;
  }
  /* Node(_, key, _) -> key */
  int64_t key = m__Node_1(found)[found_at];
  *result = key;
  return REW_OK;
}

/* leftmost: reads t, lends its result */
REW_UNUSED static rew_status m__leftmost_2(rew_call *cx, const rew_tree *t, rew_pos t_at,
    void **result, uint64_t *result2)
{
  again:;
  {
    rew_prefetch(m__tree_tags(t), 16 * t_at + 15);
    {
      if (!rew_slot_tag(&m__tree_store, t, t_at) /* Empty */)
      {
        goto state_1;
      }
      if (!rew_slot_tag(&m__tree_store, t, 2 * t_at + 1) /* Empty */)
      {
        goto state_1;
      }
      /* Node(Node(_, _, _) as l, _, _) -> leftmost(l) */
      t_at = 2 * t_at + 1;
      goto again;
    }
    state_1:;
    {
      /* _ -> t */
      *result = (void *)t;
      *result2 = (t_at);
      return REW_OK;
    }
  }
}

/* Many calls of least, whose descents take turns. */
REW_UNUSED static rew_status m__least_interleaved(rew_call *cx, size_t first, size_t end, size_t *done,
    const rew_tree *t, rew_pos t_at, int64_t *results)
{
  const rew_tree tree[1] = {*t};
  void *rew_kept_3[REW_LANES];
  uint64_t rew_kept_4[REW_LANES];
  rew_pos rew_kept_5[REW_LANES];
  rew_status failed = REW_OK;
  for (; first < end; first += REW_LANES)
  {
    if (REW_POLL(cx))
    {
      *done = first;
      return REW_BAD_INPUT;
    }
    rew_lanes alive = rew_first_lanes(end - first < REW_LANES ? end - first : REW_LANES);
    rew_lanes rew_waiting_1 = 0, rew_waiting_2 = 0, rew_waiting_6 = 0, rew_waiting_7 = 0, rew_waiting_8 = 0, rew_waiting_9 = 0, rew_waiting_10 = 0, rew_waiting_11 = 0;
    rew_waiting_1 = alive;
    /* least: reads t */
    for (rew_lanes rest = rew_take_lanes(&rew_waiting_1) & alive; rest; rest &= rest - 1)
    {
      size_t lane = (size_t)rew_trailing_zeros_u64(rest);
      rew_kept_5[lane] = t_at;
      rew_waiting_6 |= (rew_lanes)1 << lane;
      continue;
    }
    /* leftmost: reads t, lends its result */
    while (rew_waiting_6)
    {
      rew_waiting_8 |= rew_waiting_6;
      for (rew_lanes rest = rew_take_lanes(&rew_waiting_6) & alive; rest; rest &= rest - 1)
      {
        size_t lane = (size_t)rew_trailing_zeros_u64(rest);
        rew_waiting_7 |= (rew_lanes)(!rew_slot_tag(&m__tree_store, tree, rew_kept_5[lane])) << lane;
        continue;
      }
      rew_waiting_8 &= ~(rew_waiting_7);
      for (rew_lanes rest = rew_take_lanes(&rew_waiting_7) & alive; rest; rest &= rest - 1)
      {
        size_t lane = (size_t)rew_trailing_zeros_u64(rest);
        rew_waiting_11 |= (rew_lanes)1 << lane;
        continue;
      }
      rew_waiting_10 |= rew_waiting_8;
      for (rew_lanes rest = rew_take_lanes(&rew_waiting_8) & alive; rest; rest &= rest - 1)
      {
        size_t lane = (size_t)rew_trailing_zeros_u64(rest);
        rew_waiting_9 |= (rew_lanes)(!rew_slot_tag(&m__tree_store, tree, 2 * rew_kept_5[lane] + 1)) << lane;
        continue;
      }
      rew_waiting_10 &= ~(rew_waiting_9);
      for (rew_lanes rest = rew_take_lanes(&rew_waiting_9) & alive; rest; rest &= rest - 1)
      {
        size_t lane = (size_t)rew_trailing_zeros_u64(rest);
        rew_waiting_11 |= (rew_lanes)1 << lane;
        continue;
      }
      for (rew_lanes rest = rew_take_lanes(&rew_waiting_10) & alive; rest; rest &= rest - 1)
      {
        size_t lane = (size_t)rew_trailing_zeros_u64(rest);
        /* Node(Node(_, _, _) as l, _, _) -> leftmost(l) */
        rew_pos next_t = 2 * rew_kept_5[lane] + 1;
        rew_kept_5[lane] = next_t;
        if (rew_kept_5[lane] > REW_NEAR_SLOTS)
        {
          rew_prefetch(m__tree_tags(tree), rew_kept_5[lane]);
        }
        rew_waiting_6 |= (rew_lanes)1 << lane;
        continue;
      }
    }
    for (rew_lanes rest = rew_take_lanes(&rew_waiting_11) & alive; rest; rest &= rest - 1)
    {
      size_t lane = (size_t)rew_trailing_zeros_u64(rest);
      /* _ -> t */
      void *v = (void *)tree;
      uint64_t v2 = (rew_kept_5[lane]);
      rew_kept_3[lane] = v;
      rew_kept_4[lane] = v2;
      rew_waiting_2 |= (rew_lanes)1 << lane;
      continue;
    }
    for (rew_lanes rest = rew_take_lanes(&rew_waiting_2) & alive; rest; rest &= rest - 1)
    {
      size_t lane = (size_t)rew_trailing_zeros_u64(rest);
      const rew_tree *found = (const rew_tree *)rew_kept_3[lane];
      rew_pos found_at = rew_kept_4[lane];
      if (!rew_slot_tag(&m__tree_store, found, found_at) /* Empty */)
      {
        /* Empty -> 0 */
        results[first + lane] = 0;
        continue;
      }
      /* Node(_, key, _) -> key */
      int64_t key = m__Node_1(found)[found_at];
      results[first + lane] = key;
      continue;
    }
  }
  if (failed != REW_OK)
  {
    *done = end;
  }
  return failed;
}
