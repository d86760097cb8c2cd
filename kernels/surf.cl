// SURF: box-filter Hessians on an integral image, their maxima, and a descriptor for each.
//
// An integral image has a row and a column of zeros before the pixels, in rows of `stride`. Its sums may wrap,
// since only differences are used.

typedef struct {
    int width, height, stride;
} Picture;

// The filters of one octave are sampled every 1 << octave pixels. A layer is `rows` of `columns` responses.
typedef struct {
    int first, columns, rows;
} Octave;

typedef struct {
    Octave of[MAX_OCTAVES];
    int octaves, layers;  // Maxima are looked for in `layers` layers. There are two more layers of responses.
} Scales;

typedef struct {
    float x, y, size, angle, response;
    int laplacian;
} Keypoint;

// Returns the grey level by the weights of ITU-R BT.601, averaged over a square of `shrink` pixels.
INLINE uint grey_at(global const uchar *rgb, int width, int shrink, int x, int y) {
    uint sum = 0;
    for (int row = y * shrink; row < (y + 1) * shrink; row++) {
        global const uchar *pixel = rgb + 3 * (row * width + x * shrink);
        for (int i = 0; i < shrink; i++, pixel += 3) sum += (4899 * pixel[0] + 9617 * pixel[1] + 1868 * pixel[2] + 8192) >> 14;
    }
    return shrink == 1 ? sum : (sum + shrink * shrink / 2) / (shrink * shrink);
}

// A work-group takes a row, and each of its work-items a run of that row. The kernel also resets `found`.
kernel void sum_rows(global const uchar *rgb, int full_width, int shrink, Picture picture, global uint *rows,
                     global int *found) {
    local uint totals[MAX_GROUP_SIZE];
    int y = get_group_id(0), item = get_local_id(0), run = (picture.width + get_local_size(0) - 1) / get_local_size(0);
    int from = item * run, to = min(from + run, picture.width);
    global uint *row = rows + y * picture.stride;
    uint sum = 0, before = 0;
    for (int x = from; x < to; x++) row[x + 1] = sum += grey_at(rgb, full_width, shrink, x, y);
    totals[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < item; i++) before += totals[i];
    for (int x = from; x < to && item > 0; x++) row[x + 1] += before;
    if (item == 0) row[0] = 0;
    if (get_global_id(0) == 0) *found = 0;
}

kernel void sum_columns(global const uint *restrict rows, Picture picture, global uint *restrict sums) {
    int x = get_global_id(0) * LANES;
    if (x > picture.width) return;
    vuint sum = 0;
    STORE(sum, sums + x);
#pragma unroll 16
    for (int y = 0; y < picture.height; y++) {
        sum += LOAD(rows + y * picture.stride + x);
        STORE(sum, sums + (y + 1) * picture.stride + x);
    }
}

#define FILTER_SIZE(octave, layer) ((9 + 6 * (layer)) << (octave))
// LINE(k) is where line k of the 9x9 filter falls in a larger one.
#define LINE(k) (((k) * 2 * size + 9) / 18)

// These are the three second derivatives of a filter of `size`, given S(x, y), the integral at an offset from its
// corner.
#define BOX(S, x0, y0, x1, y1) (S(x1, y1) - S(x0, y1) - S(x1, y0) + S(x0, y0))
#define LOBES(S, x0, y0, x1, y1) BOX(S, LINE(x0), LINE(y0), LINE(x1), LINE(y1))
#define PER_AREA(x0, y0, x1, y1) (1.0f / ((LINE(x1) - LINE(x0)) * (LINE(y1) - LINE(y0))))
#define DXX(S) (LOBES(S, 0, 2, 9, 7) - 3 * LOBES(S, 3, 2, 6, 7))
#define DYY(S) (LOBES(S, 2, 0, 7, 9) - 3 * LOBES(S, 2, 3, 7, 6))
#define DXY(S) (LOBES(S, 1, 1, 4, 4) - LOBES(S, 5, 1, 8, 4) - LOBES(S, 1, 5, 4, 8) + LOBES(S, 5, 5, 8, 8))

// Finds the octave, layer, row and first column that a work-item has. Returns false past the end.
INLINE bool sample_of_item(const Scales *scales, int *octave, Octave *grid, int *layer, int *row, int *column) {
    int at = get_global_id(0) * LANES;
    *octave = 0, *grid = scales->of[0];
#pragma unroll
    for (int next = 1; next < MAX_OCTAVES; next++)
        if (next < scales->octaves && at >= scales->of[next].first) *octave = next, *grid = scales->of[next];
    at -= grid->first;
    *column = at % grid->columns, *row = at / grid->columns % grid->rows, *layer = at / (grid->columns * grid->rows);
    return *layer < scales->layers + 2;
}

INLINE vfloat determinant(global const uint *corner, int stride, int size, vint columns, bool contiguous) {
#define LANE_SUMS(x, y) \
    (contiguous ? LOAD(corner + (y) * stride + (x)) : AS_UINT(gather_int((global const int *)corner + (y) * stride + (x), columns)))
    float per_lobe = PER_AREA(0, 2, 3, 7);
    vfloat xx = TO_FLOAT(AS_INT(DXX(LANE_SUMS))) * per_lobe, yy = TO_FLOAT(AS_INT(DYY(LANE_SUMS))) * per_lobe;
    vfloat xy = TO_FLOAT(AS_INT(DXY(LANE_SUMS))) * PER_AREA(1, 1, 4, 4);
    return xx * yy - 0.81f * xy * xy;
}

// A response is stored at its filter's centre, and is 0 where the filter does not fit.
kernel void respond(global const uint *sums, Picture picture, Scales scales, global float *responses) {
    int octave, layer, row, column;
    Octave grid;
    if (!sample_of_item(&scales, &octave, &grid, &layer, &row, &column)) return;
    int size = FILTER_SIZE(octave, layer), margin = size / 2 >> octave, step = 1 << octave;
    int top = (row - margin) * step, first = (column - margin) * step;
    vint left = first + IOTA * step, fits = left >= 0 && left + size <= picture.width;
    vfloat response = 0.0f;
    if (top >= 0 && top + size <= picture.height && ANY(fits)) {
        global const uint *corner = sums + top * picture.stride;
        if (LANES == 1 || (octave == 0 && first >= 0)) response = determinant(corner + first, picture.stride, size, 0, true);
        else response = determinant(corner, picture.stride, size, fits ? left : 0, false);
        response = fits ? response : 0.0f;
    }
    STORE(response, responses + get_global_id(0) * LANES);
}

// Finds the peak of the quadratic through a 3x3x3 neighbourhood, by Cramer's rule. Returns false if it is more than
// a step away.
INLINE bool refine_peak(global const float *centre, int y, int z, float3 *offset) {
#define CURVE(a) (centre[a] + centre[-(a)] - 2.0f * centre[0])
#define TWIST(a, b) (0.25f * (centre[(a) + (b)] - centre[(a) - (b)] - centre[(b) - (a)] + centre[-(a) - (b)]))
    float3 slope = 0.5f * (float3)(centre[1] - centre[-1], centre[y] - centre[-y], centre[z] - centre[-z]);
    float3 a = (float3)(CURVE(1), TWIST(1, y), TWIST(1, z)), b = (float3)(a.y, CURVE(y), TWIST(y, z));
    float3 c = (float3)(a.z, b.z, CURVE(z));
    float volume = dot(a, cross(b, c));
    float3 scaled = -(float3)(dot(slope, cross(b, c)), dot(slope, cross(c, a)), dot(slope, cross(a, b)));
    if (volume == 0.0f || any(fabs(scaled) > fabs(volume))) return false;
    *offset = scaled / volume;
    return true;
}

// Appends the maxima above `threshold`, in any order. With a mask, half of a filter must lie where it is set.
// `found` counts them all, even those for which there is no `room`.
kernel void find_peaks(global const float *responses, global const uint *sums, global const uint *mask_sums,
                       int masked, Picture picture, Scales scales, float threshold, int room, global int *found,
                       global Keypoint *keypoints) {
    int octave, layer, row, first;
    Octave grid;
    if (!sample_of_item(&scales, &octave, &grid, &layer, &row, &first) || layer == 0 || layer > scales.layers) return;
    int size = FILTER_SIZE(octave, layer), margin = (FILTER_SIZE(octave, layer + 1) / 2 >> octave) + 1;
    if (row < margin || row >= (picture.height >> octave) - margin) return;
    global const float *centre = responses + get_global_id(0) * LANES;
    int y = grid.columns, z = grid.columns * grid.rows;
    vfloat own = LOAD(centre);
    vint peak = own > threshold && first + IOTA >= margin && first + IOTA < (picture.width >> octave) - margin;
    // The sample's own layer comes first, since it rules out the most.
    for (int i = 0; i < 3 && ANY(peak); i++) {
#pragma unroll
        for (int n = 0; n < 9; n++)
            if (i != 0 || n != 4) peak = peak && own > LOAD(centre + (i == 2 ? -z : i * z) + (n / 3 - 1) * y + n % 3 - 1);
    }
    if (!ANY(peak)) return;
    int peaks[LANES];
    STORE(peak, peaks);
    for (int lane = 0; lane < LANES; lane++) {
        float3 offset;
        if (!peaks[lane] || !refine_peak(centre + lane, y, z, &offset)) continue;
        int left = (first + lane - (size / 2 >> octave)) << octave, top = (row - (size / 2 >> octave)) << octave;
#define MASK_SUM(x, y) mask_sums[(top + (y)) * picture.stride + left + (x)]
#define OWN_SUM(x, y) sums[(top + (y)) * picture.stride + left + (x)]
        if (masked && BOX(MASK_SUM, 0, 0, size, size) / 255 * 2 < (uint)(size * size)) continue;
        float middle = 0.5f * (size - 1), step = 1 << octave;
        Keypoint keypoint = {left + middle + offset.x * step, top + middle + offset.y * step,
                             rint(size + offset.z * 6.0f * step), 0.0f, centre[lane],
                             as_int(DXX(OWN_SUM) + DYY(OWN_SUM)) < 0 ? -1 : 1};
        int place = atomic_inc(found);
        if (place < room) keypoints[place] = keypoint;
    }
}

#define WINDOWS 72
#define PATCH 21

// Returns the angle in degrees from +x towards +y, in [0, 360).
INLINE float bearing(float2 direction) {
    float angle = degrees(atan2(direction.y, direction.x));
    angle += angle < 0.0f ? 360.0f : 0.0f;
    return angle < 360.0f ? angle : 0.0f;
}

// Returns the Haar response at a point, in x and y, over a square of 2 * reach. It is zero where that leaves the image.
INLINE float2 haar(global const uint *sums, Picture picture, float2 at, int reach) {
    int left = (int)(at.x + 1025.0f) - 1024 - reach, top = (int)(at.y + 1025.0f) - 1024 - reach, side = 2 * reach;
    if (left < 0 || top < 0 || left + side > picture.width || top + side > picture.height) return 0.0f;
    uint whole = BOX(OWN_SUM, 0, 0, side, side);
    return (float2)(as_int(whole - 2 * BOX(OWN_SUM, 0, 0, reach, side)), as_int(whole - 2 * BOX(OWN_SUM, 0, 0, side, reach)));
}

// Returns the sum over a square of `side` centred anywhere. Past the image's edge, the nearest square inside stands in.
INLINE float square_sum(global const uint *sums, Picture picture, float2 centre, int side) {
    float2 corner = CLAMP(centre + 0.5f * (1 - side), (float2)(0.0f), (float2)(picture.width - side, picture.height - side));
    int left = min((int)corner.x, picture.width - side - 1), top = min((int)corner.y, picture.height - side - 1);
#define FOUR_SUMS(x, y) (uint4)(vload2(0, &OWN_SUM(x, y)), vload2(0, &OWN_SUM(x, (y) + 1)))
    float4 squares = convert_float4(as_int4(BOX(FOUR_SUMS, 0, 0, side, side)));
    float2 between = squares.lo + (squares.hi - squares.lo) * (corner.y - top);
    return between.x + (between.y - between.x) * (corner.x - left);
}

// Sets each keypoint's angle and descriptor; a work-group takes one. `ring` has the offsets and weights of the
// samples for the angle, and `window_weights` the weights along a side of the descriptor's window.
kernel void describe(global const uint *sums, Picture picture, global const float4 *ring, global const float *window_weights,
                     int upright, int extended, global Keypoint *keypoints, global float *descriptors) {
    local float2 pulls[RING_SAMPLES], sectors[WINDOWS], windows[WINDOWS];
    local int sector_of[RING_SAMPLES];
    local float patch[PATCH * PATCH], values[128];
    int item = get_local_id(0), group_size = get_local_size(0), length = extended ? 128 : 64;
    global Keypoint *keypoint = keypoints + get_group_id(0);
    float2 centre = (float2)(keypoint->x, keypoint->y);
    float scale = keypoint->size * (1.2f / 9.0f);

    for (int i = item; i < RING_SAMPLES; i += group_size) {
        float2 pull = upright ? 0.0f : haar(sums, picture, centre + ring[i].xy * scale, (int)(2.0f * scale + 0.5f)) * ring[i].z;
        pulls[i] = pull;
        sector_of[i] = pull.x == 0.0f && pull.y == 0.0f ? 0 : (int)(bearing(pull) * (WINDOWS / 360.0f)) % WINDOWS;
    }
    for (int i = item; i < WINDOWS; i += group_size) sectors[i] = 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < RING_SAMPLES; i++)
        if (group_size == 1 || sector_of[i] % group_size == item) sectors[sector_of[i]] += pulls[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < WINDOWS; i += group_size) {
        float2 sum = 0.0f;
        for (int k = i; k < i + WINDOWS / 6; k++) sum += sectors[k < WINDOWS ? k : k - WINDOWS];
        windows[i] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // With no response at all, as when upright, the keypoint points up.
    float2 along = (float2)(0.0f, -1.0f);
    float longest = 0.0f;
    for (int i = 0; i < WINDOWS; i++) {
        float squared = windows[i].x * windows[i].x + windows[i].y * windows[i].y;
        if (squared > longest) longest = squared, along = windows[i];
    }
    along = normalize(along);
    if (item == 0) keypoint->angle = bearing(along);

    float2 across = (float2)(-along.y, along.x);
    int side = max((int)(scale + 0.5f), 1);
    for (int i = item; i < PATCH * PATCH; i += group_size) {
        float2 offset = along * (float)(i % PATCH - PATCH / 2) + across * (float)(i / PATCH - PATCH / 2);
        patch[i] = square_sum(sums, picture, centre + offset * scale, side);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int cell = item; cell < 16; cell += group_size) {
        float4 all = 0.0f, negative = 0.0f;
        for (int y = cell / 4 * 5; y < cell / 4 * 5 + 5; y++) {
            for (int x = cell % 4 * 5; x < cell % 4 * 5 + 5; x++) {
                local const float *p = patch + y * PATCH + x;
                float falling = p[PATCH + 1] - p[0], rising = p[1] - p[PATCH];
                float2 d = (float2)(falling + rising, falling - rising) * (window_weights[x] * window_weights[y]);
                float4 terms = (float4)(d, fabs(d));
                all += terms, negative += d.yxyx < 0.0f ? terms : (float4)(0.0f);
            }
        }
        // The long form splits each sum by the sign of the other derivative.
        float4 positive = all - negative;
        if (extended) vstore8((float8)(positive.xz, negative.xz, positive.yw, negative.yw), cell, values);
        else vstore4(all, cell, values);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    float squares = 1e-20f;
    for (int i = 0; i < length; i++) squares += values[i] * values[i];
    float per_length = rsqrt(squares);
    for (int i = item; i < length; i += group_size) descriptors[get_group_id(0) * length + i] = values[i] * per_length;
}
