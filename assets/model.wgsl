// Draws the raycast, the point cloud and the mesh with one shading function. Colours stay in sRGB, as egui expects.

// This is the twin of `Uniforms` in `src/render/shot.rs`.
struct Uniforms {
    camera_from_world: mat4x4<f32>,
    // The floor is y = 0 in the ground's frame.
    ground_from_camera: mat4x4<f32>,
    // These two take x and y in the camera's frame, at a depth of 1, to clip space.
    clip_scale: vec2<f32>,
    clip_offset: vec2<f32>,
    // The grid on the floor is centred on this x and z, and fades out beyond the model's radius.
    grid_middle: vec2<f32>,
    model_radius_m: f32,
    grid_square_m: f32,
    background: vec4<f32>,
    grid_colour: vec4<f32>,
    colour_map: array<vec4<f32>, COLOUR_STOPS>,
    shading: u32,
    overlay_opacity: f32,
    // These are the ends of the overlay's scale, as natural logarithms if `is_logarithmic`.
    range: vec2<f32>,
    point_radius_m: f32,
    // One pixel of the layers is this wide at a depth of 1.
    pixel_angle: f32,
    is_logarithmic: u32,
    // Surface whose overlay value is lower than this is not drawn.
    least_value: f32,
    // The layers have this many by this many samples for each pixel of the picture.
    samples: u32,
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
// This holds the raycast's pixels, or three texels for each point. A texture serves where GL has no storage buffers.
@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var colour_layer: texture_2d<f32>;
@group(0) @binding(3) var depth_layer: texture_2d<f32>;
@group(0) @binding(4) var atlas: texture_2d<f32>;
@group(0) @binding(5) var bilinear: sampler;

// The depth layer holds NEAR_M / z, which is reversed and has no far plane.
const NEAR_M = 0.02;

fn from_colour_map(share: f32) -> vec3<f32> {
    let at = clamp(share, 0.0, 0.9999) * f32(COLOUR_STOPS - 1);
    return mix(uniforms.colour_map[u32(at)].rgb, uniforms.colour_map[u32(at) + 1u].rgb, fract(at));
}

fn normal_in_camera(packed_normal: u32) -> vec3<f32> {
    let normal = (uniforms.camera_from_world * vec4(unpack4x8snorm(packed_normal).xyz, 0.0)).xyz;
    return normal / max(length(normal), 1e-6);
}

fn to_clip(in_camera: vec3<f32>) -> vec4<f32> {
    return vec4(in_camera.xy * uniforms.clip_scale + uniforms.clip_offset * in_camera.z, NEAR_M, in_camera.z);
}

fn shade(packed_normal: u32, packed_colour: u32, value: f32) -> vec3<f32> {
    let normal = normal_in_camera(packed_normal);
    // Light comes from the sky, from a key light above and left of the viewer with its sheen, and from the viewer.
    let sky = 0.5 - 0.5 * (uniforms.ground_from_camera * vec4(normal, 0.0)).y;
    let key = max(dot(normal, normalize(vec3(-0.45, -0.65, -0.6))), 0.0);
    let sheen = pow(max(dot(normal, normalize(vec3(-0.45, -0.65, -1.6))), 1e-4), 24.0);
    let light = 0.16 + 0.16 * sky + 0.4 * key + 0.24 * abs(normal.z) + 0.08 * sheen;
    let colour = unpack4x8unorm(packed_colour);
    var base = vec3(0.88, 0.89, 0.92) * light;
    if uniforms.shading == SHADING_COLOUR && colour.a > 0.5 {
        base = colour.rgb * (0.8 + 0.3 * light);
    } else if uniforms.shading == SHADING_NORMALS {
        base = 0.5 + 0.5 * unpack4x8snorm(packed_normal).xyz * vec3(1.0, -1.0, -1.0);
    }
    let scaled = select(value, log(max(value, 1e-6)), uniforms.is_logarithmic == 1u);
    let overlay = from_colour_map((scaled - uniforms.range.x) / (uniforms.range.y - uniforms.range.x));
    // What has no value turns grey, so that the colours on screen are the overlay's own.
    return mix(base, select(overlay, vec3(0.55 * light), value < NO_VALUE), uniforms.overlay_opacity);
}

// Returns a corner of a triangle that just holds the unit circle.
fn corner(index: u32) -> vec2<f32> {
    return vec2(1.7321 * (f32(index) - 1.0), select(-1.0, 2.0, index == 1u));
}

struct Cover {
    @builtin(position) position: vec4<f32>,
    @location(0) clip: vec2<f32>,
}

// Makes one triangle that covers the whole picture.
@vertex
fn cover(@builtin(vertex_index) index: u32) -> Cover {
    return Cover(vec4(corner(index) * 2.0, 0.5, 1.0), corner(index) * 2.0);
}

struct Fragment {
    @location(0) colour: vec4<f32>,
    @builtin(frag_depth) depth: f32,
}

// Blends the four nearest pixels of the raycast, which may be smaller than the picture.
@fragment
fn raycast(in: Cover) -> Fragment {
    let size = vec2<i32>(textureDimensions(data));
    let at = (in.clip * vec2(0.5, -0.5) + 0.5) * vec2<f32>(size) - 0.5;
    var sum = vec4(0.0);
    var total = 0.0;
    for (var index = 0; index < 4; index++) {
        let texel = floor(at) + vec2(f32(index & 1), f32(index >> 1u));
        let pixel = textureLoad(data, clamp(vec2<i32>(texel), vec2(0), size - 1), 0);
        let depth_m = bitcast<f32>(pixel.x);
        let value = bitcast<f32>(pixel.w);
        if pixel.x != 0u && value >= uniforms.least_value {
            let share = (1.0 - abs(at.x - texel.x)) * (1.0 - abs(at.y - texel.y));
            sum += share * vec4(shade(pixel.y, pixel.z, value), NEAR_M / depth_m);
            total += share;
        }
    }
    if total < 0.5 {
        discard;
    }
    return Fragment(vec4(sum.rgb / total, 1.0), min(sum.a / total, 1.0));
}

struct Splat {
    @builtin(position) position: vec4<f32>,
    @location(0) offset: vec2<f32>,
    @location(1) @interpolate(flat, either) colour: vec3<f32>,
}

// Makes one triangle for each point, which `disc` cuts to a disc that faces the viewer.
@vertex
fn splat(@builtin(vertex_index) index: u32) -> Splat {
    let point = index / 3u;
    let texel = vec2(point % POINTS_PER_ROW * 3u, point / POINTS_PER_ROW);
    let first = textureLoad(data, texel, 0).xy;
    let second = textureLoad(data, texel + vec2(1u, 0u), 0).xy;
    let third = textureLoad(data, texel + vec2(2u, 0u), 0).xy;
    let position = bitcast<vec3<f32>>(vec3(first, second.x));
    let normal = second.y;
    let colour = third.x;
    let value = bitcast<f32>(third.y);
    let centre = (uniforms.camera_from_world * vec4(position, 1.0)).xyz;

    // Points that face away collapse, so that one can look into a room through its nearest wall.
    let is_shown = dot(normal_in_camera(normal), centre) < 0.15 * length(centre) && value >= uniforms.least_value;
    let radius = select(0.0, max(uniforms.point_radius_m, 0.75 * uniforms.pixel_angle * centre.z), is_shown);
    var out: Splat;
    out.offset = corner(index % 3u);
    out.position = to_clip(vec3(centre.xy + out.offset * radius, centre.z));
    out.colour = shade(normal, colour, value);
    return out;
}

@fragment
fn disc(in: Splat) -> @location(0) vec4<f32> {
    if dot(in.offset, in.offset) > 1.0 {
        discard;
    }
    return vec4(in.colour, 1.0);
}

struct Vertex {
    @builtin(position) position: vec4<f32>,
    @location(0) colour: vec3<f32>,
    @location(1) value: f32,
}

@vertex
fn vertex(
    @location(0) position: vec3<f32>,
    @location(1) normal: u32,
    @location(2) colour: u32,
    @location(3) value: f32,
) -> Vertex {
    let in_camera = (uniforms.camera_from_world * vec4(position, 1.0)).xyz;
    return Vertex(to_clip(in_camera), shade(normal, colour, value), value);
}

@fragment
fn face(in: Vertex) -> @location(0) vec4<f32> {
    if in.value < uniforms.least_value {
        discard;
    }
    return vec4(in.colour, 1.0);
}

// Shading is linear in the colour, so that of black and that of white give that of any texel.
struct TexturedVertex {
    @builtin(position) position: vec4<f32>,
    @location(0) black: vec3<f32>,
    @location(1) white: vec3<f32>,
    @location(2) coordinates: vec2<f32>,
}

@vertex
fn textured_vertex(
    @location(0) position: vec3<f32>,
    @location(1) normal: u32,
    @location(3) value: f32,
    @location(4) coordinates: vec2<f32>,
) -> TexturedVertex {
    let clip = to_clip((uniforms.camera_from_world * vec4(position, 1.0)).xyz);
    return TexturedVertex(clip, shade(normal, 0xff000000u, value), shade(normal, 0xffffffffu, value), coordinates);
}

@fragment
fn textured_face(in: TexturedVertex) -> @location(0) vec4<f32> {
    return vec4(mix(in.black, in.white, textureSample(atlas, bilinear, in.coordinates).rgb), 1.0);
}

// Returns how far a pixel lies in a crease or behind an edge. Depth is linear across a plane, so a plane gives 0.
fn occlusion(at: vec2<i32>) -> f32 {
    let size = vec2<i32>(textureDimensions(depth_layer));
    let own = textureLoad(depth_layer, at, 0).x;
    // Neighbouring pixels look in other directions, or an edge would leave six sharp ghosts.
    let jitter = fract(dot(vec2<f32>(at), vec2(0.7549, 0.5698)));
    var sum = 0.0;
    for (var pair = 0; pair < 6; pair++) {
        let angle = f32(pair) * 1.1 + 3.14 * jitter;
        let reach = f32(size.y) * 0.0017 * f32(pair + 1);
        let aside = vec2<i32>(round(vec2(cos(angle), sin(angle)) * reach));
        let a = textureLoad(depth_layer, clamp(at + aside, vec2(0), size - 1), 0).x;
        let b = textureLoad(depth_layer, clamp(at - aside, vec2(0), size - 1), 0).x;
        // A dent of under half a voxel is the grain of the points.
        let dent = (a + b - 2.0 * own) / own - uniforms.point_radius_m * own / NEAR_M;
        sum += clamp(dent / (2.0 * reach * uniforms.pixel_angle), 0.0, 1.0);
    }
    return sum / 6.0;
}

// Returns the colour behind the model, which is the background with the floor's grid on it.
fn backdrop(clip: vec2<f32>) -> vec3<f32> {
    let ray = uniforms.ground_from_camera * vec4((clip - uniforms.clip_offset) / uniforms.clip_scale, 1.0, 0.0);
    let origin = uniforms.ground_from_camera[3];
    let along = -origin.y / select(ray.y, 1e-6, abs(ray.y) < 1e-6);
    let on_floor = origin.xz + along * ray.xz;

    let squares = on_floor / uniforms.grid_square_m;
    let squares_per_pixel = max(fwidth(squares), vec2(1e-6));
    let thickness = max(f32(textureDimensions(depth_layer).y / uniforms.samples) / 900.0, 1.0);
    let pixels_from_line = abs(fract(squares - 0.5) - 0.5) / squares_per_pixel;
    // Lines fade where they come too close together to be told apart.
    let distinctness = clamp(1.0 - 4.0 * squares_per_pixel, vec2(0.0), vec2(1.0));
    let lines = clamp(thickness - pixels_from_line, vec2(0.0), vec2(1.0)) * distinctness;

    let radii_from_middle = distance(on_floor, uniforms.grid_middle) / max(uniforms.model_radius_m, 1e-6);
    let nearness = 1.0 - smoothstep(0.7, 2.2, radii_from_middle);
    let strength = select(0.0, nearness * (0.1 + 0.45 * max(lines.x, lines.y)), along > 0.0);
    return mix(uniforms.background.rgb, uniforms.grid_colour.rgb, strength);
}

// Averages the layers' samples, darkens the model's creases, and puts the backdrop behind it.
@fragment
fn compose(in: Cover) -> @location(0) vec4<f32> {
    let behind = backdrop(in.clip);
    let samples = i32(uniforms.samples);
    var model = vec4(0.0);
    var covered = vec2(0);
    for (var index = 0; index < samples * samples; index++) {
        let at = vec2<i32>(in.position.xy) * samples + vec2(index % samples, index / samples);
        let colour = textureLoad(colour_layer, at, 0);
        model += colour / f32(samples * samples);
        covered = select(covered, at, colour.a > 0.0);
    }
    if model.a > 0.0 {
        // Creases are darkened less under an overlay, whose colours must match the legend's.
        let darkening = 0.6 * (1.0 - 0.8 * uniforms.overlay_opacity) * occlusion(covered);
        model = vec4(model.rgb * (1.0 - darkening), model.a);
    }
    return vec4(model.rgb + behind * (1.0 - model.a), 1.0);
}
