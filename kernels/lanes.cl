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
// Oclgrind also gets min of an integer vector and a scalar wrong.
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

#define EVERY_LANE (IOTA >= 0)
// This has a bit for each lane in which `mask` is set.
#define LANE_BITS(mask) FOLD((mask) ? (vint)(1) << IOTA : 0, |)

INLINE int lane_of(vint value, int lane) {
    int each[LANES];
    STORE(value, each);
    return each[LANES == 1 ? 0 : lane];
}

// These read LANES words from any address. PoCL can turn a vload into many small ones, if it is of integers or if
// another overlaps it.
typedef struct __attribute__((packed)) {
    vuint words;
} Unaligned;
INLINE vuint load_words(global const uint *from) { return LANES == 1 ? LOAD(from) : ((global const Unaligned *)from)->words; }
INLINE vfloat load_floats(global const float *from) { return AS_FLOAT(load_words((global const uint *)from)); }

// Sets `x` and `y` to the two words of `read(base, index)` in each lane.
#if LANES == 1
#define GATHER_PAIRS(read, base, index, x, y) \
    float2 pair = read(base, index);          \
    x = pair.lo, y = pair.hi
#elif LANES == 8
#define GATHER_PAIRS(read, base, index, x, y)            \
    float16 pairs = (float16)(EACH8(read, base, index)); \
    x = pairs.even, y = pairs.odd
#else
#define GATHER_PAIRS(read, base, index, x, y)                                                                  \
    float16 low = (float16)(EACH8(read, base, index.lo)), high = (float16)(EACH8(read, base, index.hi)); \
    x = (vfloat)(low.even, high.even), y = (vfloat)(low.odd, high.odd)
#endif

// Reads the two words of element `index` of an array of pairs.
INLINE void gather_pair(global const float2 *base, vint index, vfloat *x, vfloat *y) {
    GATHER_PAIRS(ELEMENT, base, index, *x, *y);
}

// Reads the word at `index` and the one after it.
#define NEIGHBOURS(base, i) as_float2(vload2(0, (base) + (i)))
INLINE void gather_neighbours(global const uint *base, vint index, vuint *first, vuint *second) {
    vfloat x, y;
    GATHER_PAIRS(NEIGHBOURS, base, index, x, y);
    *first = AS_UINT(x), *second = AS_UINT(y);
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

INLINE float float_lane(vfloat value, int lane) { return as_float(lane_of(AS_INT(value), lane)); }

// These write the lanes that fit in the `count` elements that are left of a row.
INLINE void store_up_to(int count, vfloat value, global float *to) {
    if (count >= LANES) STORE(value, to);
    for (int lane = 0; lane < count && count < LANES; lane++) to[lane] = float_lane(value, lane);
}

INLINE void store_pairs_up_to(int count, vfloat x, vfloat y, global float2 *to) {
    if (count >= LANES) store_pairs(x, y, to);
    for (int lane = 0; lane < count && count < LANES; lane++) to[lane] = (float2)(float_lane(x, lane), float_lane(y, lane));
}

// Reads every second float into `even`, and those between into `odd`. Lanes past `count` repeat the last.
INLINE void load_alternate(int count, global const float *from, vfloat *even, vfloat *odd) {
#if LANES == 1
    *even = from[0], *odd = from[1];
#else
    if (count >= LANES) {
        vfloat low = LOAD(from), high = LOAD(from + LANES);
        *even = (vfloat)(low.even, high.even), *odd = (vfloat)(low.odd, high.odd);
    } else {
        vint index = 2 * MIN(IOTA, count - 1);
        *even = (vfloat)(EACH_LANE(ELEMENT, from, index)), *odd = (vfloat)(EACH_LANE(ELEMENT, from + 1, index));
    }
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

INLINE float3 lane_of_vec(Vec v, int lane) {
    return (float3)(float_lane(v.x, lane), float_lane(v.y, lane), float_lane(v.z, lane));
}

INLINE vfloat vec_dot(Vec a, Vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

INLINE Vec vec_scale(Vec a, vfloat s) { return vec(a.x * s, a.y * s, a.z * s); }

// Returns `from` and `times` times `step`.
INLINE Vec vec_along(Vec from, Vec step, vfloat times) {
    return vec(from.x + step.x * times, from.y + step.y * times, from.z + step.z * times);
}

INLINE Vec vec_select(vint is_first, Vec a, Vec b) {
    return vec(is_first ? a.x : b.x, is_first ? a.y : b.y, is_first ? a.z : b.z);
}

INLINE Vec vec_cross(Vec a, Vec b) {
    return vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
