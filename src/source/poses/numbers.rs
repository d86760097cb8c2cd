//! Making a pose of the numbers that stand for one.

use nalgebra::{Matrix3, Quaternion, UnitQuaternion};

use crate::geometry::{Pose, pose_from_columns};
use crate::source::bytes::Parsed;
use crate::source::folders::lines;

/// Four numbers whose length is further than this from 1 are something other than a rounded quaternion.
const QUATERNION_TOLERANCE: f64 = 0.1;
/// No position is further from the origin than this, even in millimetres from the centre of the Earth.
const MAX_POSITION: f64 = 1e12;

/// Reads a cell. Minus infinity passes, since it is how ScanNet and BundleFusion mark a frame that has no pose.
pub fn cell(text: &str) -> Parsed<f64> {
    let text = text.trim().trim_matches(['"', '[', ']', '(', ')']);
    if let Some(number) = lines::number(text) {
        return Ok(number);
    }
    match text.to_lowercase().as_str() {
        "-inf" | "-1.#inf" => Ok(f64::NEG_INFINITY),
        "" => Err("a number is missing. Fill it in, or delete the row".into()),
        word if is_nan(word) => Err("the pose is NaN, not a number. Correct it, or delete the row".into()),
        _ => {
            let start: String = text.chars().take(40).collect();
            Err(format!("{start:?} is not a finite number. Correct it, or delete the row"))
        }
    }
}

/// Whether a cell is one of the ways in which C, Python or Windows prints NaN.
pub fn is_nan(text: &str) -> bool {
    let word = text.trim_matches(['"', '[', ']', '(', ')', '-', '+']).to_lowercase();
    ["nan", "nan(ind", "1.#qnan", "1.#ind"].contains(&word.as_str())
}

/// Splits a line into cells, without the brackets in which a program may have printed a matrix.
pub fn cells(line: &str) -> Vec<&str> {
    let mut cells = lines::fields(line);
    cells.retain(|cell| !cell.trim_matches(['[', ']', '(', ')']).is_empty());
    cells
}

/// Takes `tx ty tz qx qy qz qw`, or a matrix of 12 or 16 numbers. Returns `None` for the mark of a missing pose.
pub fn pose(numbers: &[f64]) -> Parsed<Option<Pose>> {
    if numbers.iter().all(|number| *number == f64::NEG_INFINITY) {
        return Ok(None);
    }
    if numbers.iter().any(|number| number.abs() > MAX_POSITION) {
        return Err("a number is far too large for a pose. Correct it, or delete the row".into());
    }
    match *numbers {
        [x, y, z, qx, qy, qz, qw] => from_quaternion([x, y, z], Quaternion::new(qw, qx, qy, qz)).map(Some),
        _ if [12, 16].contains(&numbers.len()) => from_matrix(numbers).map(Some),
        _ => Err(format!("{} numbers are not a pose, which has 7, 12 or 16", numbers.len())),
    }
}

fn from_quaternion(position: [f64; 3], quaternion: Quaternion<f64>) -> Parsed<Pose> {
    let length = quaternion.norm();
    if (length - 1.0).abs() > QUATERNION_TOLERANCE {
        return Err(format!(
            "the quaternion has a length of {length:.2}, not 1. Without a header that names them, the columns are \
             taken to be `timestamp tx ty tz qx qy qz qw`; Euler angles are not read"
        ));
    }
    Ok(Pose::from_parts(position.into(), UnitQuaternion::new_normalize(quaternion)))
}

/// A matrix is stored by rows, unless it has 16 numbers and its `0 0 0 1` shows that it is stored by columns.
fn from_matrix(numbers: &[f64]) -> Parsed<Pose> {
    let is_last_row = |places: [usize; 4]| {
        places.iter().zip([0.0, 0.0, 0.0, 1.0]).all(|(&at, is)| (numbers[at] - is).abs() < 1e-3)
    };
    let [row_step, column_step] = if numbers.len() == 12 || is_last_row([12, 13, 14, 15]) {
        [4, 1]
    } else if is_last_row([3, 7, 11, 15]) {
        [1, 4]
    } else {
        return Err("the matrix does not end in the row 0 0 0 1, so it is not a pose".into());
    };
    let at = |row: usize, column: usize| numbers[row * row_step + column * column_step];
    let rotation = Matrix3::from_fn(at);
    if rotation.determinant() < 0.0 && rotation.is_orthogonal(0.01) {
        return Err(
            "the matrix mirrors, as one between left-handed and right-handed axes does. Negate one of its \
             axes"
                .into(),
        );
    }
    pose_from_columns(std::array::from_fn(|index| rotation[index]), [0, 1, 2].map(|row| at(row, 3)))
        .ok_or_else(|| {
            "the matrix is not a rotation and a translation. It is read by rows, and may not scale or project"
                .into()
        })
}
