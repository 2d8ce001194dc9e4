/* The operators, with a meaning for every operand: integers wrap, shifts count modulo the width, and
   floats saturate when cast. A division by zero has been refused before it gets here. */
#ifndef REW_SCALARS_H
#define REW_SCALARS_H

#include "base/compiler.h"

#include <math.h>

/* `wide` is unsigned, and is not promoted to int. */
#define REW_INTEGRAL(name, type, wide, least, greatest)                                                \
  REW_INLINE type rew_add_##name(type a, type b) { return (type)((wide)a + (wide)b); }                 \
  REW_INLINE type rew_sub_##name(type a, type b) { return (type)((wide)a - (wide)b); }                 \
  REW_INLINE type rew_mul_##name(type a, type b) { return (type)((wide)a * (wide)b); }                 \
  REW_INLINE type rew_neg_##name(type a) { return (type)(0 - (wide)a); }                               \
  REW_INLINE type rew_min_##name(type a, type b) { return b < a ? b : a; }                             \
  REW_INLINE type rew_max_##name(type a, type b) { return b > a ? b : a; }                             \
  REW_INLINE type rew_bit_and_##name(type a, type b) { return (type)(a & b); }                         \
  REW_INLINE type rew_bit_or_##name(type a, type b) { return (type)(a | b); }                          \
  REW_INLINE type rew_bit_xor_##name(type a, type b) { return (type)(a ^ b); }                         \
  REW_INLINE type rew_shift_left_##name(type a, uint64_t n) { return (type)((wide)a << n % (8 * sizeof a)); } \
  REW_INLINE type rew_shift_right_##name(type a, uint64_t n) { return (type)(a >> n % (8 * sizeof a)); } \
  REW_INLINE type rew_saturate_##name(double x) {                                                      \
    return x != x ? 0 : x <= (double)least ? least : x >= (double)greatest ? greatest : (type)x;       \
  }

#define REW_UNSIGNED(name, type, wide, greatest)                                                       \
  REW_INTEGRAL(name, type, wide, 0, greatest)                                                          \
  REW_INLINE type rew_abs_##name(type a) { return a; }                                                 \
  REW_INLINE type rew_div_##name(type a, type b) { return (type)(a / b); }                             \
  REW_INLINE type rew_mod_##name(type a, type b) { return (type)(a % b); }                             \
  REW_INLINE type rew_floor_div_##name(type a, type b) { return (type)(a / b); }                       \
  REW_INLINE type rew_floor_mod_##name(type a, type b) { return (type)(a % b); }

#define REW_SIGNED(name, type, wide, least, greatest)                                                  \
  REW_INTEGRAL(name, type, wide, least, greatest)                                                      \
  REW_INLINE type rew_abs_##name(type a) { return a < 0 ? rew_neg_##name(a) : a; }                     \
  REW_INLINE type rew_div_##name(type a, type b) { return b == -1 ? rew_neg_##name(a) : (type)(a / b); } \
  REW_INLINE type rew_mod_##name(type a, type b) { return (type)(b == -1 ? 0 : a % b); }               \
  REW_INLINE type rew_floor_div_##name(type a, type b) {                                               \
    return (type)(rew_div_##name(a, b) - (rew_mod_##name(a, b) && (a < 0) != (b < 0)));                \
  }                                                                                                    \
  REW_INLINE type rew_floor_mod_##name(type a, type b) {                                               \
    type rest = rew_mod_##name(a, b);                                                                  \
    return rest && (a < 0) != (b < 0) ? (type)(rest + b) : rest;                                       \
  }

REW_SIGNED(i8, int8_t, uint32_t, INT8_MIN, INT8_MAX)
REW_SIGNED(i16, int16_t, uint32_t, INT16_MIN, INT16_MAX)
REW_SIGNED(i32, int32_t, uint32_t, INT32_MIN, INT32_MAX)
REW_SIGNED(i64, int64_t, uint64_t, INT64_MIN, INT64_MAX)
REW_UNSIGNED(u8, uint8_t, uint32_t, UINT8_MAX)
REW_UNSIGNED(u16, uint16_t, uint32_t, UINT16_MAX)
REW_UNSIGNED(u32, uint32_t, uint32_t, UINT32_MAX)
REW_UNSIGNED(u64, uint64_t, uint64_t, UINT64_MAX)

/* Python's `//` and `%`. */
REW_INLINE double rew_floored_quotient(double a, double b) {
  if (b == 0) return a / b;
  double rest = fmod(a, b), near = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0)), whole = floor(near);
  return near == 0 ? copysign(0, a / b) : near - whole > 0.5 ? whole + 1 : whole;
}

REW_INLINE double rew_floored_remainder(double a, double b) {
  double rest = fmod(a, b);
  return rest == 0 ? copysign(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

/* `f` is libm's suffix for the type. C leaves open which of two zeros fmin and fmax give, and compilers
   swap their operands; here -0.0 is the lesser. */
#define REW_FLOAT(name, type, f)                                                                       \
  REW_INLINE type rew_abs_##name(type a) { return fabs##f(a); }                                        \
  REW_INLINE type rew_sqrt_##name(type a) { return sqrt##f(a); }                                       \
  REW_INLINE type rew_exp_##name(type a) { return exp##f(a); }                                         \
  REW_INLINE type rew_log_##name(type a) { return log##f(a); }                                         \
  REW_INLINE type rew_floor_##name(type a) { return floor##f(a); }                                     \
  REW_INLINE type rew_mod_##name(type a, type b) { return fmod##f(a, b); }                             \
  REW_INLINE type rew_min_##name(type a, type b) { return a < b || b != b || (a == b && signbit(a)) ? a : b; } \
  REW_INLINE type rew_max_##name(type a, type b) { return a > b || b != b || (a == b && signbit(b)) ? a : b; } \
  REW_INLINE type rew_floor_div_##name(type a, type b) { return (type)rew_floored_quotient(a, b); }    \
  REW_INLINE type rew_floor_mod_##name(type a, type b) { return (type)rew_floored_remainder(a, b); }

REW_FLOAT(f32, float, f)
REW_FLOAT(f64, double, )

#endif
