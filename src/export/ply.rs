//! Binary PLY, with the property names that MeshLab, Blender and Open3D expect.

use std::io::{self, Write};
use std::path::Path;

use crate::geometry::Surface;
use crate::{Result, files};

impl Surface {
    /// Writes a binary PLY file in metres, with normals and colours. The write is atomic.
    pub fn write_ply(&self, path: impl AsRef<Path>) -> Result<()> {
        write(path.as_ref(), self)
    }

    /// Encodes the surface with further `properties`. `values` has one value for each of them, point by point.
    pub(crate) fn encode_ply(
        &self,
        properties: &[&str],
        values: &[f32],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        write_header(self, properties, out)?;
        write_body(self, properties.len(), values, out)
    }
}

pub fn write(path: &Path, surface: &Surface) -> Result<()> {
    files::write_atomically(path, |out| surface.encode_ply(&[], &[], out))
}

fn write_header(surface: &Surface, properties: &[&str], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment Depthloom, metres")?;
    writeln!(out, "element vertex {}", surface.points.len())?;
    for name in ["x", "y", "z", "nx", "ny", "nz"] {
        writeln!(out, "property float {name}")?;
    }
    writeln!(out, "property uchar red\nproperty uchar green\nproperty uchar blue")?;
    for name in properties {
        writeln!(out, "property float {name}")?;
    }
    if !surface.triangles.is_empty() {
        writeln!(out, "element face {}\nproperty list uchar int vertex_indices", surface.triangles.len())?;
    }
    writeln!(out, "end_header")
}

fn write_body(
    surface: &Surface,
    values_per_point: usize,
    values: &[f32],
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut values = values.iter();
    for point in &surface.points {
        out.write_all(point.position.map(f32::to_le_bytes).as_flattened())?;
        out.write_all(point.normal().map(f32::to_le_bytes).as_flattened())?;
        out.write_all(&point.colour())?;
        for value in values.by_ref().take(values_per_point) {
            out.write_all(&value.to_le_bytes())?;
        }
    }
    for triangle in &surface.triangles {
        out.write_all(&[3])?;
        out.write_all(triangle.map(u32::to_le_bytes).as_flattened())?;
    }
    Ok(())
}

#[cfg(test)]
mod tests;
