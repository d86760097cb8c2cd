use super::*;
use crate::testing::random_pose;

#[test]
fn a_pan_follows_the_pointer_and_an_eye_arrives() {
    let (mut random, mut orbit) = (fastrand::Rng::with_seed(6), Orbit::default());
    for _ in 0..200 {
        let ground = Ground { tilt: random_pose(&mut random, 0.0, 1.0).rotation, ..Ground::default() };
        let (mut drag, mut eye) = (|| [(); 2].map(|()| 300.0 * random.f32() - 150.0), orbit.eye(&ground));
        orbit.turn(drag());
        orbit.zoom(1.0 + drag()[0] / 1000.0);
        let (grabbed, drag) = (orbit.target.into(), drag());
        orbit.pan(drag.map(|points| points / 601.0), &ground);
        let goal = orbit.eye(&ground);
        let [x, y] = goal
            .camera([801, 601])
            .project(&goal.world_from_camera().inverse_transform_point(&grabbed).coords);
        assert!((x as f32 - 400.0 - drag[0]).hypot(y as f32 - 300.0 - drag[1]) < 1e-2);
        assert!(Orbit::like(&goal, &ground).eye(&ground).turn.angle_to(&goal.turn) < 1e-6);
        (0..50).for_each(|_| eye = eye.towards(&goal, 0.2));
        assert_eq!(eye, goal);
    }
}
