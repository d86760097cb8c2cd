//! The absolute trajectory error.

use nalgebra::{Matrix3, Vector3};

/// Root mean square distance within the pairs, after the best rigid alignment of one side to the other.
pub fn aligned_error(mut pairs: Vec<[Vector3<f64>; 2]>) -> f64 {
    let count = pairs.len() as f64;
    for side in 0..2 {
        let mean = pairs.iter().map(|pair| pair[side]).sum::<Vector3<f64>>() / count;
        for pair in &mut pairs {
            pair[side] -= mean;
        }
    }
    let svd = pairs.iter().map(|[p, q]| q * p.transpose()).sum::<Matrix3<f64>>().svd(true, true);
    let u = svd.u.unwrap();
    let v_t = svd.v_t.unwrap();
    let rotation = u * Matrix3::from_diagonal(&Vector3::new(1.0, 1.0, (u * v_t).determinant())) * v_t;
    (pairs.iter().map(|[p, q]| (rotation * p - q).norm_squared()).sum::<f64>() / count).sqrt()
}
