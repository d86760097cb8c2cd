// One source for both kinds of device. A work-item handles LANES neighbouring elements: one on a GPU, a
// SIMD register on a CPU, whose compiler does not vectorise loops and gathers by itself.
//
// A comparison gives 1 as a scalar and -1 in a vector. So use its result only with ?:, &&, ||, ! and ANY.

#if LANES == 1
typedef float vfloat;
typedef int vint;
typedef uint vuint;
#define IOTA 0
#define LOAD(from) (*(from))
#define STORE(value, to) (*(to) = (value))
#define TO_FLOAT convert_float
#define TO_INT convert_int
#define AS_FLOAT as_float
#define AS_INT as_int
#define AS_UINT as_uint
#define ANY(mask) (mask)
#define FOLD(value, op) (value)
#define EACH_LANE(f, base, index) f(base, index)
#else
#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
typedef JOIN(float, LANES) vfloat;
typedef JOIN(int, LANES) vint;
typedef JOIN(uint, LANES) vuint;
#define LOAD(from) JOIN(vload, LANES)(0, from)
#define STORE(value, to) JOIN(vstore, LANES)(value, 0, to)
#define TO_FLOAT JOIN(convert_float, LANES)
#define TO_INT JOIN(convert_int, LANES)
#define AS_FLOAT JOIN(as_float, LANES)
#define AS_INT JOIN(as_int, LANES)
#define AS_UINT JOIN(as_uint, LANES)
#define ANY(mask) (FOLD(mask, |) != 0)
#define FOLD2(v, op) ((v).lo op (v).hi)
#define FOLD8(v, op) FOLD2(FOLD2(FOLD2(v, op), op), op)
#define EACH8(f, base, i) \
    f(base, i.s0), f(base, i.s1), f(base, i.s2), f(base, i.s3), f(base, i.s4), f(base, i.s5), f(base, i.s6), f(base, i.s7)
#if LANES == 8
#define IOTA ((vint)(0, 1, 2, 3, 4, 5, 6, 7))
#define FOLD FOLD8
#define EACH_LANE EACH8
#else
#define IOTA ((vint)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15))
#define FOLD(v, op) FOLD8(FOLD2(v, op), op)
#define EACH_LANE(f, base, i) EACH8(f, base, i.lo), EACH8(f, base, i.hi)
#endif
#endif

// Unlike min and max, these are one instruction on a CPU. Given a NaN in `a`, they return `b`.
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(a, low, high) MIN(MAX(a, low), high)
// Oclgrind cannot run what inlining leaves behind, so it is given -DINLINE=static.
#ifndef INLINE
#define INLINE static inline __attribute__((always_inline))
#endif

#define ELEMENT(base, i) (base)[i]
INLINE vint gather_int(global const int *base, vint index) {
    return (vint)(EACH_LANE(ELEMENT, base, index));
}

// Reads the two words of element `index` of an array of pairs.
INLINE void gather_pair(global const float2 *base, vint index, vfloat *x, vfloat *y) {
#if LANES == 1
    float2 pair = base[index];
    *x = pair.x, *y = pair.y;
#elif LANES == 8
    float16 pairs = (float16)(EACH8(ELEMENT, base, index));
    *x = pairs.even, *y = pairs.odd;
#else
    float16 low = (float16)(EACH8(ELEMENT, base, index.lo)), high = (float16)(EACH8(ELEMENT, base, index.hi));
    *x = (vfloat)(low.even, high.even), *y = (vfloat)(low.odd, high.odd);
#endif
}

// Writes LANES pairs.
INLINE void store_pairs(vfloat x, vfloat y, global float2 *to) {
#if LANES == 1
    *to = (float2)(x, y);
#else
    vfloat low, high;
    low.even = x.lo, low.odd = y.lo, high.even = x.hi, high.odd = y.hi;
    STORE(low, (global float *)to);
    STORE(high, (global float *)to + LANES);
#endif
}

// A 3-vector in each lane.
typedef struct {
    vfloat x, y, z;
} Vec;

INLINE Vec vec(vfloat x, vfloat y, vfloat z) {
    Vec v = {x, y, z};
    return v;
}

INLINE vfloat vec_dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

INLINE Vec vec_scale(Vec a, vfloat s) { return vec(a.x * s, a.y * s, a.z * s); }

INLINE Vec vec_cross(Vec a, Vec b) {
    return vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
