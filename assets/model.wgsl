// Draws the raycast, the point cloud and the mesh with one shading function. Colours stay in sRGB, as egui expects.

struct Uniforms {
    camera_from_world: mat4x4<f32>,
    // From a point in the camera's frame to clip space: scale in x and y, then offset.
    lens: vec4<f32>,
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
}

@group(0) @binding(0) var<uniform> uniforms: Uniforms;
// The raycast's pixels, or three texels for each point. A texture serves where GL has no storage buffers.
@group(0) @binding(1) var data: texture_2d<u32>;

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
    // A key light above and left of the viewer, and a fill from the viewer.
    let light = 0.22 + 0.5 * max(dot(normal, normalize(vec3(-0.45, -0.65, -0.6))), 0.0) + 0.28 * abs(normal.z);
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

@vertex
fn cover(@builtin(vertex_index) index: u32) -> @builtin(position) vec4<f32> {
    return vec4(corner(index) * 2.0, 0.5, 1.0);
}

@fragment
fn raycast(@builtin(position) position: vec4<f32>) -> @location(0) vec4<f32> {
    let pixel = textureLoad(data, vec2<i32>(position.xy), 0);
    if pixel.x == 0u || bitcast<f32>(pixel.w) < uniforms.least_value {
        discard;
    }
    return vec4(shade(pixel.y, pixel.z, bitcast<f32>(pixel.w)), 1.0);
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
