//! Point clouds for CAD and survey programs: E57 and LAS, in metres with z up, with colour.

use std::io::{self, Cursor};
use std::path::Path;

use e57::{E57Writer, Record, RecordValue};
use las::{Builder, Color, Transform, Vector};

use super::axes::z_up;
use crate::geometry::Surface;
use crate::{Result, files};

/// LAS stores each coordinate as a whole number of these.
const LAS_STEP_M: f64 = 1e-4;
/// This kind of point has a colour and no time.
const LAS_POINT_FORMAT: u8 = 2;

pub fn write_e57(path: &Path, cloud: &Surface) -> Result<()> {
    files::write_atomically(path, |out| out.write_all(&e57_bytes(cloud).map_err(io::Error::other)?))
}

pub fn write_las(path: &Path, cloud: &Surface) -> Result<()> {
    files::write_atomically(path, |out| out.write_all(&las_bytes(cloud).map_err(io::Error::other)?))
}

fn e57_bytes(cloud: &Surface) -> e57::Result<Vec<u8>> {
    // The names are made from the points, so the same cloud gives the same file.
    let name = format!(
        "Depthloom-{:08x}-{}",
        crc32fast::hash(bytemuck::cast_slice(&cloud.points)),
        cloud.points.len()
    );
    let mut bytes = Cursor::new(Vec::new());
    let mut file = E57Writer::new(&mut bytes, &name)?;
    let prototype = vec![
        Record::CARTESIAN_X_F32,
        Record::CARTESIAN_Y_F32,
        Record::CARTESIAN_Z_F32,
        Record::COLOR_RED_U8,
        Record::COLOR_GREEN_U8,
        Record::COLOR_BLUE_U8,
    ];
    let mut points = file.add_pointcloud(&format!("{name}-1"), prototype)?;
    for point in &cloud.points {
        let colour = point.colour().map(|level| RecordValue::Integer(level.into()));
        points
            .add_point(z_up(point.position).map(RecordValue::Single).into_iter().chain(colour).collect())?;
    }
    points.finalize()?;
    file.finalize()?;
    drop(file);
    Ok(bytes.into_inner())
}

fn las_bytes(cloud: &Surface) -> las::Result<Vec<u8>> {
    let mut header = Builder::from((1, 2));
    header.point_format = las::point::Format::new(LAS_POINT_FORMAT)?;
    header.generating_software = "Depthloom".into();
    let step = Transform { scale: LAS_STEP_M, offset: 0.0 };
    header.transforms = Vector { x: step, y: step, z: step };
    let mut file = las::Writer::new(Cursor::new(Vec::new()), header.into_header()?)?;
    for point in &cloud.points {
        let [x, y, z] = z_up(point.position).map(f64::from);
        let [red, green, blue] = point.colour().map(|level| u16::from(level) * 257);
        let color = Some(Color::new(red, green, blue));
        file.write_point(las::Point {
            x,
            y,
            z,
            color,
            return_number: 1,
            number_of_returns: 1,
            ..Default::default()
        })?;
    }
    Ok(file.into_inner()?.into_inner())
}
