// A pointer AVL tree as one writes it for speed: no recursion, no parent pointers, a balance factor in
// place of heights, a child chosen by index and not by a branch, and no work above where the height settles.
#ifndef BENCH_ORDERED_MAP_AVL_H
#define BENCH_ORDERED_MAP_AVL_H

#include <cstdint>

class PointerAvl {
 public:
  PointerAvl() = default;
  PointerAvl(const PointerAvl &) = delete;
  ~PointerAvl() { destroy(root); }

  uint64_t get(uint64_t key) const {
    for (const Node *node = root; node; node = node->child[key > node->key]) {
      if (node->key == key) return node->value;
    }
    return 0;
  }

  void insert(uint64_t key, uint64_t value) {
    Node **link = &root, **top = &root;  // top: the lowest node on the path that leans
    for (Node *node; (node = *link); link = &node->child[key > node->key]) {
      if (node->key == key) {
        node->value = value;
        return;
      }
      top = node->lean ? link : top;
    }
    Node *leaf = *link = new Node{{nullptr, nullptr}, key, value, 0};
    for (Node *node = *top; node != leaf; node = node->child[key > node->key]) {
      node->lean += key > node->key ? 1 : -1;
    }
    if ((*top)->lean == 2 || (*top)->lean == -2) rotate(*top);
  }

  void remove(uint64_t key) {
    Node **path[96], **link = &root;
    int depth = 0;
    for (; *link && (*link)->key != key; link = &(*link)->child[key > (*link)->key]) path[depth++] = link;
    Node *found = *link;
    if (!found) return;
    if (found->child[0] && found->child[1]) {
      path[depth++] = link;
      for (link = &found->child[1]; (*link)->child[0]; link = &(*link)->child[0]) path[depth++] = link;
      found->key = (*link)->key;
      found->value = (*link)->value;
    }
    Node *gone = *link;
    *link = gone->child[!gone->child[0]];
    delete gone;
    while (depth--) {
      Node *&node = *path[depth];
      node->lean += link == &node->child[0] ? 1 : -1;
      if (node->lean == 2 || node->lean == -2) rotate(node);
      if (node->lean) break;
      link = &node;
    }
  }

  uint64_t sum() const { return sum(root); }

 private:
  struct Node {
    Node *child[2];
    uint64_t key, value;
    int lean;  // the right child's height less the left's
  };
  Node *root = nullptr;

  static void rotate(Node *&link) {
    Node *node = link;
    int side = node->lean > 0, sign = side ? 1 : -1;
    Node *child = node->child[side];
    if (child->lean == -sign) {
      Node *middle = link = child->child[!side];
      child->child[!side] = middle->child[side];
      node->child[side] = middle->child[!side];
      middle->child[side] = child;
      middle->child[!side] = node;
      node->lean = middle->lean == sign ? -sign : 0;
      child->lean = middle->lean == -sign ? sign : 0;
      middle->lean = 0;
    } else {
      link = child;
      node->child[side] = child->child[!side];
      child->child[!side] = node;
      child->lean -= sign;
      node->lean = -child->lean;
    }
  }

  static uint64_t sum(const Node *node) {
    uint64_t total = 0;
    for (; node; node = node->child[1]) total += node->value + sum(node->child[0]);
    return total;
  }

  static void destroy(Node *node) {
    if (!node) return;
    destroy(node->child[0]);
    destroy(node->child[1]);
    delete node;
  }
};

#endif
