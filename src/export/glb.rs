//! Binary glTF 2.0: one unlit primitive, in metres with y up and linear vertex colours.

use std::path::Path;

use serde_json::{Value, json};

use super::y_up;
use crate::finish::Texture;
use crate::geometry::{Extent, Surface};
use crate::{Error, Result, files, images};

const TEXTURE_QUALITY: u8 = 95;
// The specification's numbers.
const UNSIGNED_INT: u32 = 5125;
const FLOAT: u32 = 5126;
const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;
const POINTS: u32 = 0;
const TRIANGLES: u32 = 4;
const LINEAR: u32 = 9729;
const CLAMP_TO_EDGE: u32 = 33071;

#[derive(Default)]
struct Arrays {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Arrays {
    fn view(&mut self, bytes: impl Iterator<Item = u8>) -> usize {
        let offset = self.bytes.len();
        self.bytes.extend(bytes);
        self.views.push(json!({"buffer": 0, "byteOffset": offset, "byteLength": self.bytes.len() - offset}));
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }

    fn accessor(&mut self, view: usize, target: u32, mut accessor: Value) -> usize {
        (self.views[view]["target"], accessor["bufferView"]) = (target.into(), view.into());
        self.accessors.push(accessor);
        self.accessors.len() - 1
    }

    fn vectors<const N: usize>(&mut self, vectors: impl ExactSizeIterator<Item = [f32; N]>) -> usize {
        let accessor = json!({"componentType": FLOAT, "count": vectors.len(), "type": format!("VEC{N}")});
        let view = self.view(vectors.flatten().flat_map(f32::to_le_bytes));
        self.accessor(view, ARRAY_BUFFER, accessor)
    }
}

fn linear(level: u8) -> f32 {
    let share = f32::from(level) / 255.0;
    if share <= 0.04045 { share / 12.92 } else { ((share + 0.055) / 1.055).powf(2.4).min(1.0) }
}

/// The document and its binary chunk.
fn document(surface: &Surface, texture: Option<&Texture>) -> Result<(Value, Vec<u8>)> {
    let asset = json!({"version": "2.0", "generator": "Depthloom"});
    let (positions, mut arrays) =
        (|| surface.points.iter().map(|point| y_up(point.position)), Arrays::default());
    let Some(Extent { least, most }) = Extent::of(positions().map(Into::into)) else {
        return Ok((json!({"asset": asset}), Vec::new()));
    };
    let normals = surface
        .points
        .iter()
        .map(|point| if point.normal[..3] == [0; 3] { [0.0, 1.0, 0.0] } else { y_up(point.normal()) });
    let mut primitive = json!({"attributes": {"POSITION": arrays.vectors(positions()), "NORMAL": arrays.vectors(normals)}, "material": 0, "mode": POINTS});
    (arrays.accessors[0]["min"], arrays.accessors[0]["max"]) =
        (least.as_slice().into(), most.as_slice().into());
    if !surface.triangles.is_empty() {
        let corners = surface.triangles.as_flattened();
        let view = arrays.view(corners.iter().flat_map(|corner| corner.to_le_bytes()));
        let accessor = json!({"componentType": UNSIGNED_INT, "count": corners.len(), "type": "SCALAR"});
        (primitive["indices"], primitive["mode"]) =
            (arrays.accessor(view, ELEMENT_ARRAY_BUFFER, accessor).into(), TRIANGLES.into());
    }
    // The room's light is in the colours already.
    let mut root = json!({
        "asset": asset,
        "extensionsUsed": ["KHR_materials_unlit"],
        "materials": [{"pbrMetallicRoughness": {"metallicFactor": 0.0}, "extensions": {"KHR_materials_unlit": {}}}],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0, "name": "scan"}],
    });
    if let Some(Texture { atlas, coordinates }) = texture {
        primitive["attributes"]["TEXCOORD_0"] = arrays.vectors(coordinates.iter().copied()).into();
        let view = arrays.view(images::encode_jpeg(atlas, TEXTURE_QUALITY)?.into_iter());
        root["images"] = json!([{"bufferView": view, "mimeType": "image/jpeg"}]);
        // Mipmaps would mix neighbouring patches.
        root["samplers"] = json!([{"magFilter": LINEAR, "minFilter": LINEAR, "wrapS": CLAMP_TO_EDGE, "wrapT": CLAMP_TO_EDGE}]);
        root["textures"] = json!([{"source": 0, "sampler": 0}]);
        root["materials"][0]["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": 0});
    } else {
        primitive["attributes"]["COLOR_0"] =
            arrays.vectors(surface.points.iter().map(|point| point.colour().map(linear))).into();
    }
    (root["meshes"], root["buffers"]) =
        (json!([{"primitives": [primitive]}]), json!([{"byteLength": arrays.bytes.len()}]));
    (root["bufferViews"], root["accessors"]) = (arrays.views.into(), arrays.accessors.into());
    Ok((root, arrays.bytes))
}

pub fn write(path: &Path, surface: &Surface, texture: Option<&Texture>) -> Result<()> {
    let (root, binary) = document(surface, texture)?;
    let mut text = root.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(4), b' ');
    let chunks =
        || [(b"JSON", &text), (b"BIN\0", &binary)].into_iter().filter(|(_, bytes)| !bytes.is_empty());
    let length = u32::try_from(12 + chunks().map(|(_, bytes)| 8 + bytes.len()).sum::<usize>());
    let length = length.map_err(|_| {
        Error::input(path, "a GLB file cannot pass 4 GiB. Use --triangles, or another format")
    })?;
    files::write_atomically(path, |out| {
        out.write_all([*b"glTF", 2u32.to_le_bytes(), length.to_le_bytes()].as_flattened())?;
        chunks().try_for_each(|(kind, bytes)| {
            out.write_all([(bytes.len() as u32).to_le_bytes(), *kind].as_flattened())?;
            out.write_all(bytes)
        })
    })
}
