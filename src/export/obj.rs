//! Wavefront OBJ, in metres with y up. A texture goes beside it, as a material library and a PNG image.

use std::io::{self, Write};
use std::path::Path;

use super::axes::y_up;
use crate::finish::Texture;
use crate::geometry::Surface;
use crate::{Result, files, images};

pub fn write(path: &Path, surface: &Surface, texture: Option<&Texture>) -> Result<()> {
    let stem = plain_stem(path);
    let library = format!("{stem}.mtl");
    if let Some(texture) = texture {
        let image = format!("{stem}_texture.png");
        files::write_atomically(&path.with_file_name(&image), |out| images::encode_png(&texture.atlas, out))?;
        files::write_atomically(&path.with_file_name(&library), |out| {
            writeln!(out, "newmtl scan\nKa 1 1 1\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd {image}")
        })?;
    }
    files::write_atomically(path, |out| encode(surface, texture, &library, out))
}

/// The stem of `path` in a form that an OBJ file can refer to. There a name ends at a space or a comment, and
/// one that starts with a dash is taken for an option.
fn plain_stem(path: &Path) -> String {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let plain = stem.replace(|c: char| !c.is_alphanumeric() && !"-.".contains(c), "_");
    plain.trim_start_matches('-').to_owned()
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
