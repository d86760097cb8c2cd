// Image pyramids for tracking. All levels of a pyramid lie one after another in a buffer.
//
// A coarse pixel is the mean of the fine pixels in its square that lie on the nearest surface there, so that it
// never hangs between two surfaces. It is empty if those are under a quarter of the square.

typedef struct {
    Camera camera;
    int first;  // This is the index of the level's first pixel.
} Level;

// Returns how far behind the nearest pixel of a square, whose side covers `angle` radians, the same surface can be.
INLINE float same_surface_m(float z, float angle, Sensor sensor) { return 4.0f * (z * angle + NOISE_M(sensor, z)); }

INLINE float2 mean_shade(global const float2 *square, int stride, int side, float angle, Sensor sensor) {
    float nearest = MAXFLOAT;
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            float z = square[y * stride + x].x;
            nearest = MIN(z > 0.0f ? z : MAXFLOAT, nearest);
        }
    }
    if (nearest == MAXFLOAT) return (float2)(0.0f, NO_INTENSITY);
    float limit = nearest + same_surface_m(nearest, angle, sensor);
    float2 sum = 0.0f, count = 0.0f;
    for (int y = 0; y < side; y++) {
        for (int x = 0; x < side; x++) {
            float2 shade = square[y * stride + x];
            float same = shade.x > 0.0f && shade.x <= limit, lit = shade.y >= 0.0f ? same : 0.0f;
            sum += shade * (float2)(same, lit), count += (float2)(same, lit);
        }
    }
    if (4.0f * count.x < side * side) return (float2)(0.0f, NO_INTENSITY);
    return (float2)(sum.x / count.x, count.y > 0.0f ? sum.y / count.y : NO_INTENSITY);
}

// Makes the finest level of the live pyramid from the full-size (depth, intensity) pairs.
kernel void shrink_live(global const float2 *shades, int stride, int side, Level level, Sensor sensor,
                        global float2 *live) {
    int item = get_global_id(0), x = item % level.camera.width, y = item / level.camera.width;
    if (y >= level.camera.height) return;
    global const float2 *square = shades + (y * stride + x) * side;
    float angle = 1.0f / level.camera.fx;
    // The usual case is spelt out so that the compiler unrolls it.
    live[item] = side == 2 ? mean_shade(square, stride, 2, angle, sensor) : mean_shade(square, stride, side, angle, sensor);
}

// Finds a work-item's coarse pixel and the fine square under it. Returns false past the end of the coarse level, and
// where the fine level has no whole square.
INLINE bool square_of_item(Level fine, Level coarse, int *from, int *to) {
    int item = get_global_id(0), x = item % coarse.camera.width, y = item / coarse.camera.width;
    *from = fine.first + 2 * (y * fine.camera.width + x);
    *to = coarse.first + item;
    return 2 * x + 1 < fine.camera.width && 2 * y + 1 < fine.camera.height;
}

INLINE void halve_maps(global float *maps, int plane, int from, int to, int stride, float angle, Sensor sensor) {
#define SQUARE(k) ((float4)(vload2(0, maps + (k) * plane + from), vload2(0, maps + (k) * plane + from + stride)))
#define SUM4(v) ((v).x + (v).y + (v).z + (v).w)
    float4 z = SQUARE(2), depths = z > 0.0f ? z : (float4)(1e6f), intensity = SQUARE(6);
    float nearest = MIN(MIN(depths.x, depths.y), MIN(depths.z, depths.w));
    float limit = nearest + same_surface_m(nearest, angle, sensor);
    float4 same = z > 0.0f && z <= limit ? (float4)(1.0f) : (float4)(0.0f);
    float4 lit = intensity >= 0.0f ? same : (float4)(0.0f);
    float mean[6], share = 1.0f / MAX(SUM4(same), 1.0f);
    for (int k = 0; k < 6; k++) {
        float4 values = SQUARE(k) * same;
        mean[k] = SUM4(values) * share;
    }
    float per_length = native_rsqrt(mean[3] * mean[3] + mean[4] * mean[4] + mean[5] * mean[5] + 1e-12f);
    for (int k = 0; k < 6; k++) maps[k * plane + to] = k < 3 ? mean[k] : mean[k] * per_length;
    intensity *= lit;
    maps[6 * plane + to] = SUM4(lit) > 0.0f ? SUM4(intensity) / SUM4(lit) : NO_INTENSITY;
}

// Makes the next level of both pyramids: the live pairs, and the model's seven planes (raycast.cl).
kernel void halve(Level fine, Level coarse, Sensor sensor, global float2 *live, int plane, global float *maps) {
    int from, to;
    if (!square_of_item(fine, coarse, &from, &to)) return;
    float angle = 1.0f / coarse.camera.fx;
    live[to] = mean_shade(live + from, fine.camera.width, 2, angle, sensor);
    halve_maps(maps, plane, from, to, fine.camera.width, angle, sensor);
}
