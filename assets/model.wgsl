// Draws the raycast, the point cloud and the mesh with one shading function. Colours stay in sRGB, as egui expects.

struct Uniforms {
    camera_from_world: mat4x4<f32>,
    // The floor is y = 0 in this frame.
    ground_from_camera: mat4x4<f32>,
    // From a point in the camera's frame to clip space: scale in x and y, then offset.
    lens: vec4<f32>,
    // The middle of the grid in x and z, the model's radius, and a square's side.
    grid: vec4<f32>,
    // The background, and the grid's lines.
    backdrop: array<vec4<f32>, 2>,
    colour_map: array<vec4<f32>, COLOUR_STOPS>,
    shading: u32,
    overlay_opacity: f32,
    // The overlay's scale, as natural logarithms if `is_logarithmic`.
    range: vec2<f32>,
    point_radius_m: f32,
    // One pixel, at a depth of 1.
    pixel_angle: f32,
    is_logarithmic: u32,
    least_value: f32,
    // In x: the layers have this many by this many for each pixel.
    samples: vec4<u32>,
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
// The raycast's pixels, or three texels for each point. A texture serves where GL has no storage buffers.
@group(0) @binding(1) var data: texture_2d<u32>;
@group(0) @binding(2) var colour_layer: texture_2d<f32>;
@group(0) @binding(3) var depth_layer: texture_2d<f32>;

const NEAR_M = 0.02;

fn mapped(share: f32) -> vec3<f32> {
    let at = clamp(share, 0.0, 0.9999) * f32(COLOUR_STOPS - 1);
    return mix(uniforms.colour_map[u32(at)].rgb, uniforms.colour_map[u32(at) + 1u].rgb, fract(at));
}

fn in_camera(packed_normal: u32) -> vec3<f32> {
    let normal = (uniforms.camera_from_world * vec4(unpack4x8snorm(packed_normal).xyz, 0.0)).xyz;
    return normal / max(length(normal), 1e-6);
}

fn shade(packed_normal: u32, packed_colour: u32, value: f32) -> vec3<f32> {
    let normal = in_camera(packed_normal);
    // The sky, a key light above and left of the viewer with its sheen, and a fill from the viewer.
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
    let overlay = mapped((scaled - uniforms.range.x) / (uniforms.range.y - uniforms.range.x));
    // What has no value turns grey, so that the colours on screen are the overlay's own.
    return mix(base, select(overlay, vec3(0.55 * light), value < NO_VALUE), uniforms.overlay_opacity);
}

// The corners of a triangle that just holds the unit circle.
fn corner(index: u32) -> vec2<f32> {
    return vec2(1.7321 * (f32(index) - 1.0), select(-1.0, 2.0, index == 1u));
}

struct Cover {
    @builtin(position) position: vec4<f32>,
    @location(0) clip: vec2<f32>,
}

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
        if pixel.x != 0u && bitcast<f32>(pixel.w) >= uniforms.least_value {
            let share = (1.0 - abs(at.x - texel.x)) * (1.0 - abs(at.y - texel.y));
            sum += share * vec4(shade(pixel.y, pixel.z, bitcast<f32>(pixel.w)), NEAR_M / bitcast<f32>(pixel.x));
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

// One triangle for each point: a disc that faces the viewer.
@vertex
fn splat(@builtin(vertex_index) index: u32) -> Splat {
    let point = index / 3u;
    let texel = vec2(point % POINTS_PER_ROW * 3u, point / POINTS_PER_ROW);
    let first = textureLoad(data, texel, 0).xy;
    let second = textureLoad(data, texel + vec2(1u, 0u), 0).xy;
    let third = textureLoad(data, texel + vec2(2u, 0u), 0).xy;
    var centre = (uniforms.camera_from_world * vec4(bitcast<vec3<f32>>(vec3(first, second.x)), 1.0)).xyz;

    var out: Splat;
    out.offset = corner(index % 3u);
    // Points that face away collapse, so that one can look into a room through its nearest wall.
    let facing = dot(in_camera(second.y), centre) < 0.15 * length(centre) && bitcast<f32>(third.y) >= uniforms.least_value;
    let radius = select(0.0, max(uniforms.point_radius_m, 0.75 * uniforms.pixel_angle * centre.z), facing);
    // Depth is NEAR_M / z: reversed, and with no far plane.
    out.position = vec4((centre.xy + out.offset * radius) * uniforms.lens.xy + uniforms.lens.zw * centre.z, NEAR_M, centre.z);
    out.colour = shade(second.y, third.x, bitcast<f32>(third.y));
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
fn vertex(@location(0) at: vec3<f32>, @location(1) normal: u32, @location(2) colour: u32, @location(3) weight: f32) -> Vertex {
    let seen = (uniforms.camera_from_world * vec4(at, 1.0)).xyz;
    return Vertex(vec4(seen.xy * uniforms.lens.xy + uniforms.lens.zw * seen.z, NEAR_M, seen.z), shade(normal, colour, weight), weight);
}

@fragment
fn face(in: Vertex) -> @location(0) vec4<f32> {
    if in.value < uniforms.least_value {
        discard;
    }
    return vec4(in.colour, 1.0);
}

// How far a pixel lies in a crease or behind an edge. Depth is linear across a plane, so a plane gives 0.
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

@fragment
fn compose(in: Cover) -> @location(0) vec4<f32> {
    let ray = uniforms.ground_from_camera * vec4((in.clip - uniforms.lens.zw) / uniforms.lens.xy, 1.0, 0.0);
    let origin = uniforms.ground_from_camera[3];
    let along = -origin.y / select(ray.y, 1e-6, abs(ray.y) < 1e-6);
    let foot = origin.xz + along * ray.xz;
    let squares = foot / uniforms.grid.w;
    let grain = max(fwidth(squares), vec2(1e-6));
    let thickness = max(f32(textureDimensions(depth_layer).y / uniforms.samples.x) / 900.0, 1.0);
    let lines = clamp(thickness - abs(fract(squares - 0.5) - 0.5) / grain, vec2(0.0), vec2(1.0)) * clamp(1.0 - 4.0 * grain, vec2(0.0), vec2(1.0));
    let near = 1.0 - smoothstep(0.7, 2.2, distance(foot, uniforms.grid.xy) / max(uniforms.grid.z, 1e-6));
    let behind = mix(uniforms.backdrop[0].rgb, uniforms.backdrop[1].rgb, select(0.0, near * (0.1 + 0.45 * max(lines.x, lines.y)), along > 0.0));

    let samples = i32(uniforms.samples.x);
    var model = vec4(0.0);
    var covered = vec2(0);
    for (var index = 0; index < samples * samples; index++) {
        let at = vec2<i32>(in.position.xy) * samples + vec2(index % samples, index / samples);
        let colour = textureLoad(colour_layer, at, 0);
        model += colour / f32(samples * samples);
        covered = select(covered, at, colour.a > 0.0);
    }
    if model.a > 0.0 {
        // Less under an overlay, whose colours must match the legend's.
        model = vec4(model.rgb * (1.0 - 0.6 * (1.0 - 0.8 * uniforms.overlay_opacity) * occlusion(covered)), model.a);
    }
    return vec4(model.rgb + behind * (1.0 - model.a), 1.0);
}
