#define m__tree_tags(t) REW_PLANE(t, uint8_t, 0)
#define m__Node_1(t) REW_PLANE(t, int64_t, 1)

/* Where a fault can arise. */
REW_UNUSED static const rew_site m__sites[] = {
  {"rotation.rew", "right", 4, 5, NULL},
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

REW_INLINE rew_status m__right(rew_call *cx, rew_tree *t, rew_pos t_at);


/* right: rewrites t */
REW_INLINE rew_status m__right(rew_call *cx, rew_tree *t, rew_pos t_at)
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
  state_1:;
  {
    /* _ -> t */
    return REW_OK;
  }
}
