use nalgebra::Point3;

use super::*;

/// Ray tracing and the distance function are written apart, so each checks the other.
#[test]
fn exact_depth_lies_on_the_true_surfaces() {
    for name in ["room", "turntable"] {
        let demo = Demo::named(name).unwrap().sized([160, 120], 1).exact();
        let scene = demo.scene_at(0);
        let pose = demo.true_pose(0);
        let depth = demo.depth(0).unwrap();
        let measured = || depth.units().iter().enumerate().filter(|(_, units)| **units > 0);
        assert!(measured().count() > 160 * 120 * 9 / 10, "{name}: {} pixels", measured().count());
        for (index, &units) in measured() {
            let ray = demo.calibration.depth.ray((index % 160) as f64, (index / 160) as f64);
            let point = pose * Point3::from(ray * f64::from(units) * demo.calibration.depth_unit_m);
            let off_m = scene.distance(&point.coords.cast());
            assert!(off_m.abs() < 1e-3, "{name}: pixel {index} is {off_m} m off");
        }
    }
}

#[test]
fn an_unknown_scene_is_refused_with_the_known_ones() {
    let message = open("attic").err().unwrap().to_string();
    assert!(
        message.starts_with("demo:attic: there is no such scene. The scenes are: room, crowd"),
        "{message}"
    );
}
