//! Binary STL, in millimetres with z up, as slicers expect.

use std::io::{self, Write};
use std::path::Path;

use nalgebra::Vector3;

use super::axes::z_up;
use crate::geometry::Surface;
use crate::{Result, files};

/// A file with no triangles has only its header and their count.
pub const EMPTY_BYTES: usize = 84;
const MILLIMETRES_PER_METRE: f32 = 1e3;
/// Each triangle ends with a field that has no agreed use.
const NO_ATTRIBUTES: [u8; 2] = [0; 2];

pub fn write(path: &Path, mesh: &Surface) -> Result<()> {
    files::write_atomically(path, |out| encode(mesh, out))
}

pub fn encode(mesh: &Surface, out: &mut dyn Write) -> io::Result<()> {
    // A header that began with "solid" would be taken for text.
    write!(out, "{:80}", "Depthloom, millimetres, z up")?;
    out.write_all(&(mesh.triangles.len() as u32).to_le_bytes())?;
    for triangle in &mesh.triangles {
        write_vector(mesh.face_vector(triangle).try_normalize(0.0).unwrap_or_default(), out)?;
        for &corner in triangle {
            write_vector(mesh.points[corner as usize].at() * MILLIMETRES_PER_METRE, out)?;
        }
        out.write_all(&NO_ATTRIBUTES)?;
    }
    Ok(())
}

fn write_vector(vector: Vector3<f32>, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(z_up(vector.into()).map(f32::to_le_bytes).as_flattened())
}
