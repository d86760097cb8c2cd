use super::*;
use crate::testing::random_pose;

/// A drag of up to 150 points each way.
fn random_drag(random: &mut fastrand::Rng) -> [f32; 2] {
    [300.0 * random.f32() - 150.0, 300.0 * random.f32() - 150.0]
}

#[test]
fn a_pan_follows_the_pointer_and_an_eye_arrives() {
    let mut random = fastrand::Rng::with_seed(6);
    let mut orbit = Orbit::default();
    for _ in 0..200 {
        let ground = Ground { tilt: random_pose(&mut random, 0.0, 1.0).rotation, ..Ground::default() };
        let mut eye = orbit.eye(&ground);
        orbit.turn(random_drag(&mut random));
        orbit.zoom(1.0 + random_drag(&mut random)[0] / 1000.0);

        let grabbed = orbit.target.into();
        let drag = random_drag(&mut random);
        orbit.pan(drag.map(|points| points / 601.0), &ground);
        let goal = orbit.eye(&ground);
        let in_camera = goal.world_from_camera().inverse_transform_point(&grabbed);
        let [x, y] = goal.camera([801, 601]).project(&in_camera.coords);
        let miss = (x as f32 - 400.0 - drag[0]).hypot(y as f32 - 300.0 - drag[1]);
        assert!(miss < 1e-2, "the grabbed point is {miss} pixels from the pointer");

        let angle = Orbit::like(&goal, &ground).eye(&ground).turn.angle_to(&goal.turn);
        assert!(angle < 1e-6, "{angle}");

        for _ in 0..50 {
            eye = eye.towards(&goal, 0.2);
        }
        assert_eq!(eye, goal);
    }
}
