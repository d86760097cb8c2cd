// Types and geometry that all kernels share. The structs have twins in src/gpu/types.rs.

typedef struct {
    float m[3][4];
} Pose;

typedef struct {
    float fx, fy, cx, cy;
    int width, height;
} Camera;

typedef struct {
    float min_m, max_m, noise_m, noise_growth_per_m;
} Sensor;

// This is one sigma of the depth noise at range z.
#define NOISE_M(sensor, z) ((sensor).noise_m + (sensor).noise_growth_per_m * (z) * (z))

#define ROW(pose, r, p) ((pose).m[r][0] * (p).x + (pose).m[r][1] * (p).y + (pose).m[r][2] * (p).z)

INLINE float3 origin_of(Pose pose) { return (float3)(pose.m[0][3], pose.m[1][3], pose.m[2][3]); }

INLINE float3 turn(Pose pose, float3 p) { return (float3)(ROW(pose, 0, p), ROW(pose, 1, p), ROW(pose, 2, p)); }

INLINE float3 turn_back(Pose pose, float3 p) {
    return p.x * (float3)(pose.m[0][0], pose.m[0][1], pose.m[0][2]) +
           p.y * (float3)(pose.m[1][0], pose.m[1][1], pose.m[1][2]) +
           p.z * (float3)(pose.m[2][0], pose.m[2][1], pose.m[2][2]);
}

INLINE float3 move(Pose pose, float3 p) { return turn(pose, p) + origin_of(pose); }

INLINE Vec vec_turn(Pose pose, Vec p) { return vec(ROW(pose, 0, p), ROW(pose, 1, p), ROW(pose, 2, p)); }

INLINE Vec vec_turn_back(Pose pose, Vec p) {
#define COLUMN(c) (pose.m[0][c] * p.x + pose.m[1][c] * p.y + pose.m[2][c] * p.z)
    return vec(COLUMN(0), COLUMN(1), COLUMN(2));
}

INLINE Vec vec_move(Pose pose, Vec p) {
    return vec(ROW(pose, 0, p) + pose.m[0][3], ROW(pose, 1, p) + pose.m[1][3], ROW(pose, 2, p) + pose.m[2][3]);
}

// Returns the direction through a pixel, with z = 1.
INLINE float3 ray_through(Camera camera, float x, float y) {
    return (float3)((x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy, 1.0f);
}

INLINE Vec vec_ray_through(Camera camera, vfloat x, vfloat y) {
    return vec((x - camera.cx) * (1.0f / camera.fx), (y - camera.cy) * (1.0f / camera.fy), 1.0f);
}

// This is the brightness, from 0 to 1, of sRGB values from 0 to 255, by the weights of ITU-R BT.601.
#define INTENSITY(r, g, b) ((0.299f / 255.0f) * (r) + (0.587f / 255.0f) * (g) + (0.114f / 255.0f) * (b))
#define NO_INTENSITY (-1.0f)

// What fusion needs of a pixel is a pair of words, a "sample":
//   x  the bits of the depth in metres, 0 if there is none, and negated beyond the range. The low byte is replaced
//      by the cosine, from 0 to 255, between the ray and the surface's normal, which moves the depth by 0.003% at most.
//   y  red, green, blue and weight, from the low byte up. Black means no colour; true black is stored as 1.
#define SAMPLE_DEPTH_BITS ((int)0xffffff00)
#define RGB_BITS 0x00ffffff
// This is the weight of one close, frontal view.
#define FULL_WEIGHT 255.0f
// Nearer than this, the sensor's noise is below its systematic error, so a view weighs no more.
#define FULL_WEIGHT_RANGE_M 0.8f
