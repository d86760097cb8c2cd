use super::*;
use crate::geometry::SurfacePoint;

#[test]
fn the_bytes_follow_the_header() {
    let point = SurfacePoint {
        position: [1.0, 2.0, 3.0],
        normal: [0, 0, -127, 0],
        colour: [9, 8, 7, 255],
        weight: 1.0,
    };
    let mut bytes = Vec::new();
    Surface { points: vec![point; 3], triangles: vec![[0, 2, 1]] }.encode_ply(&[], &[], &mut bytes).unwrap();
    let (header, body) = bytes.split_at(bytes.len() - 3 * 27 - 13);
    let header = std::str::from_utf8(header).unwrap();
    assert!(header.contains("element vertex 3\n"), "{header}");
    assert!(header.contains("element face 1\n"), "{header}");
    assert!(header.ends_with("end_header\n"), "{header}");
    assert_eq!(body[..24], *[1f32, 2.0, 3.0, 0.0, 0.0, -1.0].map(f32::to_le_bytes).as_flattened());
    assert_eq!(body[24..27], [9, 8, 7]);
    assert_eq!(body[81..], [3, 0, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0]);
}
