/* The operators, with a meaning for every operand: integers wrap, shifts count modulo the width, and
   floats saturate when cast. A division by zero has been refused before it gets here. */
#ifndef REW_SCALARS_H
#define REW_SCALARS_H

#include "base/compiler.h"

#include <math.h>

/* Each takes the bits of a number that is `width` wide. Its sign may have been extended. */
REW_INLINE unsigned rew_ones(uint64_t bits, unsigned width) {
  return (unsigned)__builtin_popcountll(bits << (64 - width));
}

REW_INLINE unsigned rew_zeros_above(uint64_t bits, unsigned width) {
  return bits ? (unsigned)__builtin_clzll(bits << (64 - width)) : width;
}

REW_INLINE unsigned rew_zeros_below(uint64_t bits, unsigned width) {
  return bits ? (unsigned)__builtin_ctzll(bits) : width;
}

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
  REW_INLINE type rew_bit_not_##name(type a) { return (type)~a; }                                      \
  REW_INLINE type rew_popcount_##name(type a) { return (type)rew_ones(a, 8 * sizeof a); }              \
  REW_INLINE type rew_leading_zeros_##name(type a) { return (type)rew_zeros_above(a, 8 * sizeof a); }  \
  REW_INLINE type rew_trailing_zeros_##name(type a) { return (type)rew_zeros_below(a, 8 * sizeof a); } \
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
  double rest = fmod(a, b), rough = (a - rest) / b - (rest != 0 && (rest < 0) != (b < 0)), whole = floor(rough);
  return rough == 0 ? copysign(0, a / b) : rough - whole > 0.5 ? whole + 1 : whole;
}

REW_INLINE double rew_floored_remainder(double a, double b) {
  double rest = fmod(a, b);
  return rest == 0 ? copysign(0, b) : (rest < 0) != (b < 0) ? rest + b : rest;
}

/* A compiler that knows an operand computes sin or pow in its own way, which may differ from libm's in the
   last bit. So a constant is hidden from it, by a call that can still be shared and moved out of loops. */
__attribute__((const, noinline, unused)) static double rew_hidden(double constant) {
  volatile double hidden = constant;
  return hidden;
}

#define REW_OPAQUE(a) (__builtin_constant_p(a) ? (__typeof__(a))rew_hidden(a) : a)

/* C leaves open which of two zeros fmin and fmax give, and compilers swap their operands; here -0.0 is the lesser.
   The `lane` form has no branch, and so can be vectorised. The other is one instruction but for a tie or a NaN. */
#define REW_EXTREME(which, name, type, f, beats)                                                       \
  REW_INLINE type rew_lane_##which##_##name(type a, type b) {                                          \
    return (a beats b) | (b != b) | ((a == b) & (copysign##f(1, a) beats 0)) ? a : b;                  \
  }                                                                                                    \
  REW_INLINE type rew_##which##_##name(type a, type b) {                                               \
    type plain = a beats b ? a : b;                                                                    \
    return REW_LIKELY(islessgreater(a, b)) ? plain : rew_lane_##which##_##name(a, b);                  \
  }

/* `f` is libm's suffix for the type. */
#define REW_FLOAT(name, type, f)                                                                       \
  REW_INLINE type rew_abs_##name(type a) { return fabs##f(a); }                                        \
  REW_INLINE type rew_sqrt_##name(type a) { return sqrt##f(a); }                                       \
  REW_INLINE type rew_exp_##name(type a) { return exp##f(a); }                                         \
  REW_INLINE type rew_log_##name(type a) { return log##f(a); }                                         \
  REW_INLINE type rew_floor_##name(type a) { return floor##f(a); }                                     \
  REW_INLINE type rew_ceil_##name(type a) { return ceil##f(a); }                                       \
  REW_INLINE type rew_round_##name(type a) { return round##f(a); }                                     \
  REW_INLINE type rew_fma_##name(type a, type b, type c) { return fma##f(a, b, c); }                   \
  REW_INLINE type rew_rint_##name(type a) { return rint##f(a); }                                       \
  REW_INLINE type rew_copysign_##name(type a, type b) { return copysign##f(a, b); }                    \
  REW_INLINE type rew_sin_##name(type a) { return sin##f(REW_OPAQUE(a)); }                             \
  REW_INLINE type rew_cos_##name(type a) { return cos##f(REW_OPAQUE(a)); }                             \
  REW_INLINE type rew_tan_##name(type a) { return tan##f(REW_OPAQUE(a)); }                             \
  REW_INLINE type rew_asin_##name(type a) { return asin##f(REW_OPAQUE(a)); }                           \
  REW_INLINE type rew_acos_##name(type a) { return acos##f(REW_OPAQUE(a)); }                           \
  REW_INLINE type rew_atan_##name(type a) { return atan##f(REW_OPAQUE(a)); }                           \
  REW_INLINE type rew_sinh_##name(type a) { return sinh##f(REW_OPAQUE(a)); }                           \
  REW_INLINE type rew_cosh_##name(type a) { return cosh##f(REW_OPAQUE(a)); }                           \
  REW_INLINE type rew_tanh_##name(type a) { return tanh##f(REW_OPAQUE(a)); }                           \
  REW_INLINE type rew_log2_##name(type a) { return log2##f(REW_OPAQUE(a)); }                           \
  REW_INLINE type rew_log10_##name(type a) { return log10##f(REW_OPAQUE(a)); }                         \
  REW_INLINE type rew_log1p_##name(type a) { return log1p##f(REW_OPAQUE(a)); }                         \
  REW_INLINE type rew_exp2_##name(type a) { return exp2##f(REW_OPAQUE(a)); }                           \
  REW_INLINE type rew_expm1_##name(type a) { return expm1##f(REW_OPAQUE(a)); }                         \
  REW_INLINE type rew_cbrt_##name(type a) { return cbrt##f(REW_OPAQUE(a)); }                           \
  REW_INLINE type rew_erf_##name(type a) { return erf##f(REW_OPAQUE(a)); }                             \
  REW_INLINE type rew_atan2_##name(type a, type b) { return atan2##f(REW_OPAQUE(a), REW_OPAQUE(b)); }  \
  REW_INLINE type rew_pow_##name(type a, type b) { return pow##f(REW_OPAQUE(a), REW_OPAQUE(b)); }      \
  REW_INLINE type rew_hypot_##name(type a, type b) { return hypot##f(REW_OPAQUE(a), REW_OPAQUE(b)); }  \
  REW_INLINE type rew_mod_##name(type a, type b) { return fmod##f(a, b); }                             \
  REW_EXTREME(min, name, type, f, <)                                                                   \
  REW_EXTREME(max, name, type, f, >)                                                                   \
  REW_INLINE type rew_floor_div_##name(type a, type b) { return (type)rew_floored_quotient(a, b); }    \
  REW_INLINE type rew_floor_mod_##name(type a, type b) { return (type)rew_floored_remainder(a, b); }

REW_FLOAT(f32, float, f)
REW_FLOAT(f64, double, )

#endif
