//! Binary PLY, with the property names that MeshLab, Blender and Open3D expect.

use std::io::{self, Write};
use std::path::Path;

use crate::geometry::Surface;
use crate::{Result, files};

impl Surface {
    /// Writes a binary PLY file in metres, with normals and colours. The write is atomic.
    pub fn write_ply(&self, path: impl AsRef<Path>) -> Result<()> {
        files::write_atomically(path.as_ref(), |out| self.encode_ply(&[], &[], out))
    }

    /// Each point takes a value for each of the further `properties`.
    pub(crate) fn encode_ply(
        &self,
        properties: &[&str],
        values: &[f32],
        out: &mut dyn Write,
    ) -> io::Result<()> {
        writeln!(out, "ply\nformat binary_little_endian 1.0\ncomment Depthloom, metres")?;
        writeln!(out, "element vertex {}", self.points.len())?;
        for name in ["x", "y", "z", "nx", "ny", "nz"] {
            writeln!(out, "property float {name}")?;
        }
        writeln!(out, "property uchar red\nproperty uchar green\nproperty uchar blue")?;
        properties.iter().try_for_each(|name| writeln!(out, "property float {name}"))?;
        if !self.triangles.is_empty() {
            writeln!(out, "element face {}\nproperty list uchar int vertex_indices", self.triangles.len())?;
        }
        writeln!(out, "end_header")?;
        let mut values = values.iter();
        for point in &self.points {
            for vector in [point.position, point.normal()] {
                out.write_all(vector.map(f32::to_le_bytes).as_flattened())?;
            }
            out.write_all(&point.colour())?;
            values
                .by_ref()
                .take(properties.len())
                .try_for_each(|value| out.write_all(&value.to_le_bytes()))?;
        }
        for triangle in &self.triangles {
            out.write_all(&[3])?;
            out.write_all(triangle.map(u32::to_le_bytes).as_flattened())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
