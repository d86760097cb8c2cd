//! Binary glTF 2.0: one unlit primitive, in metres with y up and linear vertex colours.

use std::path::Path;

use serde_json::{Value, json};

use super::axes::y_up;
use super::handout::Handout;
use crate::geometry::{Extent, Surface, SurfacePoint, Texture};
use crate::{Error, Result, files, images};

#[derive(Clone, Copy, PartialEq)]
pub enum Weight {
    Full,
    /// It has no normals, and its texture is compressed more.
    Light,
}

// These numbers are given by the glTF specification.
const VERSION: u32 = 2;
const FILE_HEADER_BYTES: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const POINTS: u32 = 0;
const TRIANGLES: u32 = 4;
const LINEAR: u32 = 9729;
const CLAMP_TO_EDGE: u32 = 33071;

pub fn write(path: &Path, handout: &Handout) -> Result<()> {
    let pieces = pieces(path, handout, Weight::Full)?;
    files::write_atomically(path, |out| pieces.iter().try_for_each(|piece| out.write_all(piece)))
}

/// `path` is only for the message if the model is too large.
pub fn encode(path: &Path, handout: &Handout, weight: Weight) -> Result<Vec<u8>> {
    Ok(pieces(path, handout, weight)?.concat())
}

/// The file's bytes in order. They are not joined, since a large model's would then be in memory twice.
fn pieces(path: &Path, handout: &Handout, weight: Weight) -> Result<Vec<Vec<u8>>> {
    let Document { root, binary } = Document::of(handout.surface, handout.texture, weight)?;
    let mut text = root.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let mut chunks = vec![Chunk { kind: *b"JSON", bytes: text }];
    if !binary.is_empty() {
        chunks.push(Chunk { kind: *b"BIN\0", bytes: binary });
    }

    let chunk_bytes: usize = chunks.iter().map(|chunk| CHUNK_HEADER_BYTES + chunk.bytes.len()).sum();
    let Ok(length) = u32::try_from(FILE_HEADER_BYTES + chunk_bytes) else {
        return Err(Error::input(path, "a GLB file cannot pass 4 GiB. Use --triangles, or another format"));
    };
    let mut pieces = vec![[*b"glTF", VERSION.to_le_bytes(), length.to_le_bytes()].concat()];
    for Chunk { kind, bytes } in chunks {
        pieces.push([(bytes.len() as u32).to_le_bytes(), kind].concat());
        pieces.push(bytes);
    }
    Ok(pieces)
}

struct Chunk {
    kind: [u8; 4],
    bytes: Vec<u8>,
}

/// The JSON that describes a model, and the bytes that it refers to.
struct Document {
    root: Value,
    binary: Vec<u8>,
}

impl Document {
    fn of(surface: &Surface, texture: Option<&Texture>, weight: Weight) -> Result<Self> {
        let asset = json!({"version": "2.0", "generator": "Depthloom"});
        let Some(extent) = Extent::of(surface.points.iter().map(|point| y_up(point.position).into())) else {
            return Ok(Self { root: json!({"asset": asset}), binary: Vec::new() });
        };
        let mut buffer = Buffer::default();
        let mut primitive = add_geometry(surface, &extent, &mut buffer);
        if weight == Weight::Full {
            primitive["attributes"]["NORMAL"] =
                buffer.add_vectors(surface.points.iter().map(unit_normal)).into();
        }
        // The material is unlit, since the room's light is in the colours already.
        let mut root = json!({
            "asset": asset,
            "extensionsUsed": ["KHR_materials_unlit"],
            "materials": [{
                "pbrMetallicRoughness": {"metallicFactor": 0.0},
                "extensions": {"KHR_materials_unlit": {}},
            }],
            "scene": 0,
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0, "name": "scan"}],
        });
        if let Some(Texture { atlas, coordinates }) = texture {
            primitive["attributes"]["TEXCOORD_0"] = buffer.add_vectors(coordinates.iter().copied()).into();
            let quality = if weight == Weight::Full { 95 } else { 85 };
            let view = buffer.add_view(images::encode_jpeg(atlas, quality)?.into_iter());
            root["images"] = json!([{"bufferView": view, "mimeType": "image/jpeg"}]);
            // Mipmaps would mix neighbouring patches.
            root["samplers"] = json!([{
                "magFilter": LINEAR,
                "minFilter": LINEAR,
                "wrapS": CLAMP_TO_EDGE,
                "wrapT": CLAMP_TO_EDGE,
            }]);
            root["textures"] = json!([{"source": 0, "sampler": 0}]);
            root["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
        } else {
            let colours = surface.points.iter().map(|point| point.colour().map(linear_from_srgb));
            primitive["attributes"]["COLOR_0"] = buffer.add_vectors(colours).into();
        }
        root["meshes"] = json!([{"primitives": [primitive]}]);
        root["buffers"] = json!([{"byteLength": buffer.bytes.len()}]);
        root["bufferViews"] = buffer.views.into();
        root["accessors"] = buffer.accessors.into();
        Ok(Self { root, binary: buffer.bytes })
    }
}

/// Adds the positions and triangles to `buffer`, and returns the primitive that refers to them.
fn add_geometry(surface: &Surface, extent: &Extent, buffer: &mut Buffer) -> Value {
    let positions = buffer.add_vectors(surface.points.iter().map(|point| y_up(point.position)));
    buffer.accessors[positions]["min"] = extent.least.as_slice().into();
    buffer.accessors[positions]["max"] = extent.most.as_slice().into();
    let mut primitive = json!({
        "attributes": {"POSITION": positions},
        "material": 0,
        "mode": POINTS,
    });
    if !surface.triangles.is_empty() {
        primitive["indices"] = buffer.add_indices(surface.triangles.as_flattened()).into();
        primitive["mode"] = TRIANGLES.into();
    }
    primitive
}

/// glTF allows only normals of length 1, so a point that has none faces up.
fn unit_normal(point: &SurfacePoint) -> [f32; 3] {
    if point.normal[..3] == [0; 3] { [0.0, 1.0, 0.0] } else { y_up(point.normal()) }
}

fn linear_from_srgb(level: u8) -> f32 {
    let share = f32::from(level) / 255.0;
    if share <= 0.04045 { share / 12.92 } else { ((share + 0.055) / 1.055).powf(2.4).min(1.0) }
}

/// The binary chunk, with the views and accessors that describe it. Each method returns the index of the view
/// or accessor that it adds.
#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    fn add_view(&mut self, bytes: impl Iterator<Item = u8>) -> usize {
        let offset = self.bytes.len();
        self.bytes.extend(bytes);
        self.views.push(json!({"buffer": 0, "byteOffset": offset, "byteLength": self.bytes.len() - offset}));
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }

    fn add_accessor(&mut self, view: usize, target: u32, mut accessor: Value) -> usize {
        self.views[view]["target"] = target.into();
        accessor["bufferView"] = view.into();
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    fn add_vectors<const N: usize>(&mut self, vectors: impl ExactSizeIterator<Item = [f32; N]>) -> usize {
        let accessor = json!({"componentType": FLOAT, "count": vectors.len(), "type": format!("VEC{N}")});
        let view = self.add_view(vectors.flatten().flat_map(f32::to_le_bytes));
        self.add_accessor(view, ARRAY_BUFFER, accessor)
    }

    fn add_indices(&mut self, indices: &[u32]) -> usize {
        let accessor = json!({"componentType": UNSIGNED_INT, "count": indices.len(), "type": "SCALAR"});
        let view = self.add_view(indices.iter().flat_map(|index| index.to_le_bytes()));
        self.add_accessor(view, ELEMENT_ARRAY_BUFFER, accessor)
    }
}
