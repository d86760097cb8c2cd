//! Wavefront OBJ, in metres with y up. A texture goes beside it, as a material library and a PNG image.

use std::io::{self, Write};
use std::path::Path;

use super::axes::y_up;
use crate::files::Drafts;
use crate::geometry::{Surface, Texture};
use crate::{Result, images};

/// The names of the two files beside a textured model.
pub struct Companions {
    pub library: String,
    pub image: String,
}

impl Companions {
    /// In an OBJ file a name ends at a space or a comment, and one that starts with a dash is taken for an option.
    /// A model whose name had to be changed for that gets a checksum of it too, so that no two share these files.
    pub fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default();
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut plain = stem
            .replace(|c: char| !c.is_alphanumeric() && !"-.".contains(c), "_")
            .trim_start_matches('-')
            .to_owned();
        if *name != *format!("{plain}.obj") {
            plain += &format!("_{:08x}", crc32fast::hash(name.as_encoded_bytes()));
        }
        Self { library: format!("{plain}.mtl"), image: format!("{plain}_texture.png") }
    }
}

pub fn write(path: &Path, surface: &Surface, texture: Option<&Texture>) -> Result<()> {
    let Companions { library, image } = Companions::of(path);
    let mut drafts = Drafts::default();
    if let Some(texture) = texture {
        drafts.add(&path.with_file_name(&image), |out| images::encode_png(&texture.atlas, out))?;
        drafts.add(&path.with_file_name(&library), |out| {
            writeln!(out, "newmtl scan\nKa 1 1 1\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd {image}")
        })?;
    }
    drafts.add(path, |out| encode(surface, texture, &library, out))?;
    drafts.commit()
}

fn encode(
    surface: &Surface,
    texture: Option<&Texture>,
    library: &str,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "# Depthloom, metres, y up")?;
    if texture.is_some() {
        writeln!(out, "mtllib {library}\nusemtl scan")?;
    }
    for (index, point) in surface.points.iter().enumerate() {
        let [x, y, z] = y_up(point.position);
        if let Some(texture) = texture {
            // OBJ counts v from the bottom of the image.
            let [u, v] = texture.coordinates[index];
            writeln!(out, "v {x} {y} {z}\nvt {u:.6} {:.6}", 1.0 - v)?;
        } else {
            let [red, green, blue] = point.colour().map(|level| f32::from(level) / 255.0);
            writeln!(out, "v {x} {y} {z} {red:.4} {green:.4} {blue:.4}")?;
        }
        let [nx, ny, nz] = y_up(point.normal());
        writeln!(out, "vn {nx:.4} {ny:.4} {nz:.4}")?;
    }
    for triangle in &surface.triangles {
        let [a, b, c] = triangle.map(|corner| corner + 1);
        if texture.is_some() {
            writeln!(out, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?;
        } else {
            writeln!(out, "f {a}//{a} {b}//{b} {c}//{c}")?;
        }
    }
    Ok(())
}
