use std::sync::Arc;

use super::*;
use crate::geometry::{Calibration, Depth, Image, Intrinsics, ObjectBox};

/// A ball with a radius of 10 cm, 70 cm ahead, which may rest on a plane that faces `up`.
fn ball(up: Option<Vector3<f64>>) -> Frame {
    let camera = Intrinsics::new([160, 120], [130.0, 130.0, 79.5, 59.5]);
    let centre = Vector3::new(0.0, 0.0, 0.7);
    let depth_at = |index: usize| {
        let ray = camera.ray((index % 160) as f64, (index / 160) as f64);
        let along = ray.dot(&centre) / ray.norm_squared();
        let on_ball = along - ((0.01 - (ray * along - centre).norm_squared()) / ray.norm_squared()).sqrt();
        let on_plane = up.map_or(0.0, |up| (up.dot(&centre) - 0.1) / up.dot(&ray));
        (if on_ball.is_nan() { on_plane } else { on_ball }) as f32
    };
    let depth =
        Depth::Floats(Image { size: camera.size(), pixels: (0..camera.pixels()).map(depth_at).collect() });
    Frame::of_depth(0.0, Arc::new(Calibration::registered(camera, 1.0, None)), depth)
}

#[test]
fn a_table_is_cut_off_at_any_tilt_and_a_ball_alone_is_left_whole() {
    let boxed =
        |frame: &Frame| ObjectBox::in_front_of(frame, &Pose::identity(), Vector3::repeat(0.5), 0.7).unwrap();
    assert_eq!(boxed(&ball(None)).table, None);
    let mut random = fastrand::Rng::with_seed(9);
    for _ in 0..20 {
        let up = Vector3::new(0.4 * (random.f64() - 0.5), -1.0, -0.2 - random.f64()).normalize();
        let object = boxed(&ball(Some(up)));
        let centre = Point3::new(0.0, 0.0, 0.7);
        assert!(object.holds(&(centre + 0.1 * up)), "{up}");
        assert!(object.holds(&(centre - 0.085 * up)), "{up}");
        assert!(!object.holds(&(centre - 0.097 * up + 0.1 * up.cross(&Vector3::z()))), "{up}");
    }
}
