//! The files that a model can be exported as. `docs/files.md` gives each one's conventions.

mod glb;
mod ply;

use std::io::{self, Write};
use std::path::Path;

use nalgebra::Vector3;

use crate::finish::Texture;
use crate::geometry::Surface;
use crate::{Error, Result, files, images};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    Ply,
    Obj,
    Stl,
    Glb,
}

impl Format {
    pub const ALL: [(Self, &str); 4] =
        [(Self::Ply, "ply"), (Self::Obj, "obj"), (Self::Stl, "stl"), (Self::Glb, "glb")];

    pub fn of(path: &Path) -> Result<Self> {
        let known = Self::ALL
            .iter()
            .find(|(_, name)| path.extension().is_some_and(|own| own.eq_ignore_ascii_case(name)));
        let unknown = || {
            Error::Setting(format!(
                "{}: end the name in .ply, .obj, .stl or .glb to choose a format",
                path.display()
            ))
        };
        known.map(|(format, _)| *format).ok_or_else(unknown)
    }

    /// Each file is written atomically, and a texture's before the model that names it.
    pub fn write(self, path: &Path, surface: &Surface, texture: Option<&Texture>) -> Result<()> {
        match self {
            Self::Ply => surface.write_ply(path),
            Self::Obj => write_obj(path, surface, texture),
            Self::Stl => files::write_atomically(path, |out| encode_stl(surface, out)),
            Self::Glb => glb::write(path, surface, texture),
        }
    }
}

/// From the scan's axes (y down, z forward) to y up, with what the camera first saw facing +z.
pub fn y_up([x, y, z]: [f32; 3]) -> [f32; 3] {
    [x, -y, -z]
}

fn encode_stl(surface: &Surface, out: &mut dyn Write) -> io::Result<()> {
    let z_up = |at: Vector3<f32>| [at.x, at.z, -at.y].map(f32::to_le_bytes);
    // A header that began with "solid" would be taken for text.
    write!(out, "{:80}", "Depthloom, millimetres, z up")?;
    out.write_all(&(surface.triangles.len() as u32).to_le_bytes())?;
    for triangle in &surface.triangles {
        out.write_all(
            z_up(surface.face_vector(triangle).try_normalize(0.0).unwrap_or_default()).as_flattened(),
        )?;
        for &corner in triangle {
            out.write_all(z_up(surface.points[corner as usize].at() * 1e3).as_flattened())?;
        }
        out.write_all(&[0; 2])?;
    }
    Ok(())
}

fn write_obj(path: &Path, surface: &Surface, texture: Option<&Texture>) -> Result<()> {
    // A name in an OBJ file ends at a space or a comment.
    let stem = path
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|c: char| !c.is_alphanumeric() && !"-.".contains(c), "_")
        .trim_start_matches('-')
        .to_owned();
    let [library, image] = [".mtl", "_texture.png"].map(|ending| format!("{stem}{ending}"));
    if let Some(texture) = texture {
        files::write_atomically(&path.with_file_name(&image), |out| images::encode_png(&texture.atlas, out))?;
        files::write_atomically(&path.with_file_name(&library), |out| {
            writeln!(out, "newmtl scan\nKa 1 1 1\nKd 1 1 1\nKs 0 0 0\nillum 1\nmap_Kd {image}")
        })?;
    }
    files::write_atomically(path, |out| {
        writeln!(out, "# Depthloom, metres, y up")?;
        texture.map_or(Ok(()), |_| writeln!(out, "mtllib {library}\nusemtl scan"))?;
        for (index, point) in surface.points.iter().enumerate() {
            let ([x, y, z], [nx, ny, nz]) = (y_up(point.position), y_up(point.normal()));
            let [red, green, blue] = point.colour().map(|level| f32::from(level) / 255.0);
            match texture.map(|texture| texture.coordinates[index]) {
                Some([u, v]) => writeln!(out, "v {x} {y} {z}\nvt {u:.6} {:.6}", 1.0 - v)?,
                None => writeln!(out, "v {x} {y} {z} {red:.4} {green:.4} {blue:.4}")?,
            }
            writeln!(out, "vn {nx:.4} {ny:.4} {nz:.4}")?;
        }
        for [a, b, c] in surface.triangles.iter().map(|triangle| triangle.map(|corner| corner + 1)) {
            match texture {
                Some(_) => writeln!(out, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}")?,
                None => writeln!(out, "f {a}//{a} {b}//{b} {c}//{c}")?,
            }
        }
        Ok(())
    })
}
