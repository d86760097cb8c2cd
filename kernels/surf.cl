// SURF: box-filter Hessians on an integral image, their maxima, and a descriptor for each.
//
// An integral image has a row and a column of zeros before the pixels, in rows of `stride`. Its sums may wrap,
// since only differences are used.

typedef struct {
    int width, height, stride;
} Picture;

// The filters of one octave are sampled every 1 << octave pixels. A layer is `rows` of `columns` responses.
typedef struct {
    int first, first_row, columns, rows;  // The first two count the responses and the rows of the octaves before.
} Octave;

typedef struct {
    Octave of[MAX_OCTAVES];
    int octaves, layers;  // Maxima are looked for in `layers` layers. There are two more layers of responses.
} Scales;

typedef struct {
    float x, y, size, angle, response;
    int laplacian;
} Keypoint;

// The keypoints that are found follow this, so that the host can read both at once. It is as large as one of them.
typedef struct {
    int unused[5], count;
} Peaks;

// Returns the grey level by the weights of ITU-R BT.601, averaged over a square of `shrink` pixels.
INLINE uint grey_at(global const uchar *rgb, int width, int shrink, int x, int y) {
    uint sum = 0;
    for (int row = y * shrink; row < (y + 1) * shrink; row++) {
        global const uchar *pixel = rgb + 3 * (row * width + x * shrink);
        for (int i = 0; i < shrink; i++, pixel += 3) sum += (4899 * pixel[0] + 9617 * pixel[1] + 1868 * pixel[2] + 8192) >> 14;
    }
    return shrink == 1 ? sum : (sum + shrink * shrink / 2) / (shrink * shrink);
}

// A work-group takes a row, and each of its work-items a run of that row. The kernel also resets the count of `found`.
kernel void sum_rows(global const uchar *rgb, int full_width, int shrink, Picture picture, global uint *rows,
                     global Peaks *found) {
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
    if (get_global_id(0) == 0) found->count = 0;
}

kernel void sum_columns(global const uint *restrict rows, Picture picture, global uint *restrict sums) {
    int x = get_global_id(0) * LANES;
    if (x > picture.width) return;
    vuint sum = 0;
    STORE(sum, sums + x);
#pragma unroll 16
    for (int y = 0; y < picture.height; y++) {
        sum += load_words(rows + y * picture.stride + x);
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

// The row of responses that a work-group has.
typedef struct {
    Octave grid;
    int octave, layer, y;
    int first;  // This is the index of its first response.
} Row;

INLINE Row row_of_group(const Scales *scales) {
    Row row = {scales->of[0], 0};
    int at = get_group_id(0);
#pragma unroll
    for (int next = 1; next < MAX_OCTAVES; next++)
        if (next < scales->octaves && at >= scales->of[next].first_row) row.octave = next, row.grid = scales->of[next];
    at -= row.grid.first_row;
    row.layer = at / row.grid.rows, row.y = at % row.grid.rows, row.first = row.grid.first + at * row.grid.columns;
    return row;
}

INLINE vfloat determinant(global const uint *corner, int stride, int size, vint columns, bool contiguous) {
#define LANE_SUMS(x, y) \
    (contiguous ? load_words(corner + (y) * stride + (x)) : AS_UINT(gather_int((global const int *)corner + (y) * stride + (x), columns)))
    float per_lobe = PER_AREA(0, 2, 3, 7);
    vfloat xx = TO_FLOAT(AS_INT(DXX(LANE_SUMS))) * per_lobe, yy = TO_FLOAT(AS_INT(DYY(LANE_SUMS))) * per_lobe;
    vfloat xy = TO_FLOAT(AS_INT(DXY(LANE_SUMS))) * PER_AREA(1, 1, 4, 4);
    return xx * yy - 0.81f * xy * xy;
}

// Returns the responses of the filters whose left sides are `step` apart from `first` on, and 0 where one does not fit.
INLINE vfloat responses_at(global const uint *top, Picture picture, int size, int first, int step) {
    vint left = first + IOTA * step, fits = left >= 0 && left + size <= picture.width;
    if (!ANY(fits)) return 0.0f;
    if (LANES == 1 || (step == 1 && first >= 0)) return fits ? determinant(top + first, picture.stride, size, 0, true) : 0.0f;
#if LANES > 1
    if (step == 2 && first >= 0) {
        // Twice the work on neighbours is quicker than gathering.
        vfloat low = determinant(top + first, picture.stride, size, 0, true);
        vfloat high = determinant(top + first + LANES, picture.stride, size, 0, true);
        return fits ? (vfloat)(low.even, high.even) : 0.0f;
    }
#endif
    return fits ? determinant(top, picture.stride, size, fits ? left : 0, false) : 0.0f;
}

// A work-group takes a row. A response is stored at its filter's centre, and is 0 where the filter does not fit.
kernel void respond(global const uint *restrict sums, Picture picture, Scales scales, global float *restrict responses) {
    Row row = row_of_group(&scales);
    int size = FILTER_SIZE(row.octave, row.layer), margin = size / 2 >> row.octave, step = 1 << row.octave;
    int top = (row.y - margin) * step;
    bool fits = top >= 0 && top + size <= picture.height;
    for (int x = get_local_id(0) * LANES; x < row.grid.columns; x += get_local_size(0) * LANES) {
        vfloat response = 0.0f;
        if (fits) response = responses_at(sums + top * picture.stride, picture, size, (x - margin) * step, step);
        STORE(response, responses + row.first + x);
    }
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

// Returns the greatest of the nine responses around each lane's, or of the eight without it. A row has `y` responses.
INLINE vfloat greatest_around(global const float *centre, int y, bool with_centre) {
    vfloat most = load_floats(centre - y - 1);
#pragma unroll
    for (int n = 1; n < 9; n++) {
        if (n == 4 && !with_centre) continue;
        vfloat response = load_floats(centre + (n / 3 - 1) * y + n % 3 - 1);
        most = MAX(response, most);
    }
    return most;
}

// Returns the lanes whose response is above `threshold` and all 26 around it. A layer has `z` responses.
INLINE vint are_peaks(global const float *centre, int y, int z, float threshold, vint wanted) {
    vfloat own = load_floats(centre);
    vint peak = wanted && own > threshold;
    if (LANES == 1 && !ANY(peak)) return peak;
    // The sample's own layer comes first, since it rules out the most.
    peak = peak && own > greatest_around(centre, y, false);
    if (!ANY(peak)) return peak;
    return peak && own > greatest_around(centre - z, y, true) && own > greatest_around(centre + z, y, true);
}

// Appends the maxima above `threshold`, in any order. With a mask, half of a filter must lie where it is set.
// `found` counts them all, even those for which there is no `room`. A work-group takes a row.
kernel void find_peaks(global const float *responses, global const uint *sums, global const uint *mask_sums,
                       int masked, Picture picture, Scales scales, float threshold, int room, global Peaks *found) {
    Row row = row_of_group(&scales);
    int octave = row.octave, size = FILTER_SIZE(octave, row.layer), margin = (FILTER_SIZE(octave, row.layer + 1) / 2 >> octave) + 1;
    if (row.layer == 0 || row.layer > scales.layers || row.y < margin || row.y >= row.grid.rows - margin) return;
    int y = row.grid.columns, z = row.grid.columns * row.grid.rows, end = (picture.width >> octave) - margin;
    for (int x = get_local_id(0) * LANES; x < end; x += get_local_size(0) * LANES) {
        global const float *centre = responses + row.first + x;
        int peaks = LANE_BITS(are_peaks(centre, y, z, threshold, x + IOTA >= margin && x + IOTA < end));
        for (; peaks != 0; peaks &= peaks - 1) {
            int lane = 31 - clz(peaks & -peaks);
            float3 offset;
            if (!refine_peak(centre + lane, y, z, &offset)) continue;
            int left = (x + lane - (size / 2 >> octave)) << octave, top = (row.y - (size / 2 >> octave)) << octave;
#define MASK_SUM(x, y) mask_sums[(top + (y)) * picture.stride + left + (x)]
#define OWN_SUM(x, y) sums[(top + (y)) * picture.stride + left + (x)]
            if (masked && BOX(MASK_SUM, 0, 0, size, size) / 255 * 2 < (uint)(size * size)) continue;
            float middle = 0.5f * (size - 1), step = 1 << octave;
            Keypoint keypoint = {left + middle + offset.x * step, top + middle + offset.y * step,
                                 rint(size + offset.z * 6.0f * step), 0.0f, centre[lane],
                                 as_int(DXX(OWN_SUM) + DYY(OWN_SUM)) < 0 ? -1 : 1};
            int place = atomic_inc(&found->count);
            if (place < room) ((global Keypoint *)(found + 1))[place] = keypoint;
        }
    }
}

#define WINDOWS 72
#define WINDOW_SECTORS (WINDOWS / 6)
#define PATCH 21
#define WHOLE_LANES(count) (((count) + LANES - 1) / LANES * LANES)

// Returns the angle in degrees from +x towards +y, in [0, 360).
INLINE float bearing(float2 direction) {
    float angle = degrees(atan2(direction.y, direction.x));
    angle += angle < 0.0f ? 360.0f : 0.0f;
    return angle < 360.0f ? angle : 0.0f;
}

// Returns which of the WINDOWS sectors each direction is in. The polynomial is within 1e-5 of the arctangent
// (Abramowitz and Stegun, 4.4.49), and a direction on a border counts for the later sector.
INLINE vint sector_at(vfloat x, vfloat y) {
    vfloat t = MIN(fabs(x), fabs(y)) / MAX(MAX(fabs(x), fabs(y)), 1e-20f), s = t * t;
    vfloat turns = t * (0.999866f + s * (-0.3302995f + s * (0.180141f + s * (-0.085133f + s * 0.0208351f)))) * (0.5f * M_1_PI_F);
    turns = fabs(y) > fabs(x) ? 0.25f - turns : turns;
    turns = x < 0.0f ? 0.5f - turns : turns;
    vint sector = TO_INT((y < 0.0f ? 1.0f - turns : turns) * WINDOWS + 3e-4f);
    return sector < WINDOWS ? sector : 0;
}

// Finds the Haar response at each point, over a square of 2 * reach. It is zero where that leaves the image.
INLINE void haar(global const uint *sums, Picture picture, vfloat x, vfloat y, int reach, vfloat *along_x, vfloat *along_y) {
    vint left = TO_INT(x + 1025.0f) - 1024 - reach, top = TO_INT(y + 1025.0f) - 1024 - reach;
    int side = 2 * reach;
    vint fits = left >= 0 && top >= 0 && left + side <= picture.width && top + side <= picture.height;
    *along_x = 0.0f, *along_y = 0.0f;
    if (!ANY(fits)) return;
    vint corner = fits ? top * picture.stride + left : 0;
#define SUMS_AT(x, y) AS_UINT(gather_int((global const int *)sums + (y) * picture.stride + (x), corner))
    vuint whole = BOX(SUMS_AT, 0, 0, side, side);
    *along_x = fits ? TO_FLOAT(AS_INT(whole - 2 * BOX(SUMS_AT, 0, 0, reach, side))) : 0.0f;
    *along_y = fits ? TO_FLOAT(AS_INT(whole - 2 * BOX(SUMS_AT, 0, 0, side, reach))) : 0.0f;
}

// Returns the sum over a square of `side` whose corner is `share` of a pixel to the right of the one at `corner`.
INLINE vfloat shifted_sum(global const uint *sums, int stride, vint corner, int side, vfloat share) {
    vuint first[4], second[4];
#pragma unroll
    for (int c = 0; c < 4; c++) gather_neighbours(sums + (c >> 1) * side * stride + (c & 1) * side, corner, first + c, second + c);
    vfloat here = TO_FLOAT(AS_INT(first[3] - first[2] - first[1] + first[0]));
    return here + (TO_FLOAT(AS_INT(second[3] - second[2] - second[1] + second[0])) - here) * share;
}

// Returns the sum over a square of `side` centred anywhere. Past the image's edge, the nearest square inside stands in.
INLINE vfloat square_sum(global const uint *sums, Picture picture, vfloat x, vfloat y, int side) {
    x = CLAMP(x + 0.5f * (1 - side), 0.0f, (float)(picture.width - side));
    y = CLAMP(y + 0.5f * (1 - side), 0.0f, (float)(picture.height - side));
    vint left = MIN(TO_INT(x), picture.width - side - 1), top = MIN(TO_INT(y), picture.height - side - 1);
    vint corner = top * picture.stride + left;
    vfloat upper = shifted_sum(sums, picture.stride, corner, side, x - TO_FLOAT(left));
    vfloat lower = shifted_sum(sums + picture.stride, picture.stride, corner, side, x - TO_FLOAT(left));
    return upper + (lower - upper) * (y - TO_FLOAT(top));
}

// Writes each keypoint's descriptor, and after all of those its angle; a work-group takes one.
// `ring` has three planes of RING_PLANE: the x, y and
// weight of the samples for the angle. `window_weights` has the weights along a side of the descriptor's window.
kernel void describe(global const uint *sums, Picture picture, global const float *ring, global const float *window_weights,
                     int upright, int extended, global const Keypoint *keypoints, global float *descriptors) {
    // The first sectors come again after the last, so that no window wraps.
    local float2 sectors[WINDOWS + WINDOW_SECTORS], windows[WINDOWS];
    local int sector_of[RING_PLANE];
    local float pulls_x[RING_PLANE], pulls_y[RING_PLANE], patch[WHOLE_LANES(PATCH * PATCH)], values[128];
    int item = get_local_id(0), group_size = get_local_size(0), length = extended ? 128 : 64;
    global const Keypoint *keypoint = keypoints + get_group_id(0);
    float2 centre = (float2)(keypoint->x, keypoint->y);
    float scale = keypoint->size * (1.2f / 9.0f);

    for (int i = item * LANES; i < RING_SAMPLES; i += group_size * LANES) {
        vfloat x = centre.x + LOAD(ring + i) * scale, y = centre.y + LOAD(ring + RING_PLANE + i) * scale;
        vfloat pull_x = 0.0f, pull_y = 0.0f, weight = LOAD(ring + 2 * RING_PLANE + i);
        if (!upright) haar(sums, picture, x, y, (int)(2.0f * scale + 0.5f), &pull_x, &pull_y);
        STORE(pull_x * weight, pulls_x + i);
        STORE(pull_y * weight, pulls_y + i);
        STORE(sector_at(pull_x, pull_y), sector_of + i);
    }
    for (int i = item; i < WINDOWS; i += group_size) sectors[i] = 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < RING_SAMPLES; i++) {
        int sector = sector_of[i];
        bool is_own = group_size == 1 || (group_size >= WINDOWS ? sector : sector % group_size) == item;
        if (is_own) sectors[sector] += (float2)(pulls_x[i], pulls_y[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item; i < WINDOW_SECTORS; i += group_size) sectors[WINDOWS + i] = sectors[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = item * LANES; i < 2 * WINDOWS; i += group_size * LANES) {
        vfloat sum = 0.0f;
#pragma unroll
        for (int k = 0; k < WINDOW_SECTORS; k++) sum += LOAD((local const float *)(sectors + k) + i);
        STORE(sum, (local float *)windows + i);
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
    if (item == 0) descriptors[get_num_groups(0) * length + get_group_id(0)] = bearing(along);

    float2 across = (float2)(-along.y, along.x);
    int side = max((int)(scale + 0.5f), 1);
    for (int i = item * LANES; i < PATCH * PATCH; i += group_size * LANES) {
        vfloat right = TO_FLOAT((i + IOTA) % PATCH - PATCH / 2) * scale, down = TO_FLOAT((i + IOTA) / PATCH - PATCH / 2) * scale;
        vfloat x = centre.x + along.x * right + across.x * down, y = centre.y + along.y * right + across.y * down;
        STORE(square_sum(sums, picture, x, y, side), patch + i);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int cell = item; cell < 16; cell += group_size) {
        float4 all = 0.0f, negative = 0.0f;
        for (int y = cell / 4 * 5; y < cell / 4 * 5 + 5; y++) {
#pragma unroll
            for (int column = 0; column < 5; column++) {
                int x = cell % 4 * 5 + column;
                local const float *p = patch + y * PATCH + x;
                float falling = p[PATCH + 1] - p[0], rising = p[1] - p[PATCH];
                float2 d = (float2)(falling + rising, falling - rising) * (window_weights[x] * window_weights[y]);
                float4 terms = (float4)(d, fabs(d));
                all += terms;
                if (extended) negative += d.yxyx < 0.0f ? terms : (float4)(0.0f);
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
