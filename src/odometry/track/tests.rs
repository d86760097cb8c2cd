use super::*;

const GOOD: Fit = Fit {
    support: 0.9,
    explained: 0.9,
    agreement: 0.9,
    similarity: 1.0,
    residual_m: 0.0,
    open_directions: 0,
};

fn origin() -> StampedPose {
    StampedPose { stamp_s: 0.0, world_from_camera: Pose::identity() }
}

/// The camera has moved a metre along x for each second.
fn attempt(stamp_s: f64, fit: Fit) -> Attempt {
    let posterior = Posterior::exact(Pose::translation(stamp_s, 0.0, 0.0));
    Attempt {
        stamp_s,
        posterior,
        fit,
        is_carried: false,
        is_doubted: false,
        is_recognised: false,
        has_jumped: false,
        has_depth: true,
    }
}

#[test]
fn five_good_frames_end_probation_and_all_count_even_across_a_correction() {
    let mut track = Track::lost_at(origin());
    for stamp_s in [1.0, 2.0, 3.0, 4.0] {
        let verdict = track.judge(&attempt(stamp_s, GOOD));
        assert_eq!(verdict.grade, Grade::Poor);
        assert_eq!(verdict.confirmed, []);
    }
    track.shift(&Pose::translation(10.0, 0.0, 0.0));
    let verdict = track.judge(&attempt(5.0, GOOD));
    assert_eq!(verdict.grade, Grade::Good);
    let along_x: Vec<f64> = verdict.confirmed.iter().map(|pose| pose.position()[0]).collect();
    assert_eq!(along_x, [11.0, 12.0, 13.0, 14.0, 5.0]);
    assert!(!track.is_lost());
}

#[test]
fn a_blank_wall_finds_a_lost_camera_only_at_once_or_with_a_keyframe() {
    let blank = Fit { open_directions: 3, ..GOOD };
    let grade = |attempt: Attempt| Track::lost_at(origin()).judge(&attempt).grade;
    assert_eq!(grade(attempt(2.0, blank)), Grade::Lost);
    assert_eq!(grade(attempt(0.2, blank)), Grade::Poor);
    assert_eq!(grade(Attempt { is_recognised: true, ..attempt(2.0, blank) }), Grade::Poor);
}

#[test]
fn only_frames_with_depth_count_as_searching() {
    let mut track = Track::starting_at(origin());
    track.judge(&Attempt { has_depth: false, ..attempt(0.25, Fit::default()) });
    assert_eq!(track.searched_s(), 0.0);
    track.judge(&attempt(0.5, Fit::default()));
    assert_eq!(track.searched_s(), 0.25);
    assert_eq!(track.motion().pose, Pose::identity());
}

#[test]
fn a_camera_that_may_have_slid_far_is_lost_and_starts_no_fragment_of_the_same_wall() {
    let mut track = Track::starting_at(origin());
    let mut slid = attempt(0.25, Fit { open_directions: 3, ..GOOD });
    slid.posterior.estimate.covariance = Matrix6::identity() * 0.1;
    assert_eq!(track.judge(&slid).grade, Grade::Lost);
    assert_eq!(track.searched_s(), 0.0);
}

#[test]
fn a_given_pose_carries_a_frame_that_fits_nothing() {
    let mut track = Track::starting_at(origin());
    let verdict = track.judge(&Attempt { is_carried: true, ..attempt(0.25, Fit::default()) });
    assert_eq!(verdict.grade, Grade::Good);
    assert_eq!(verdict.confirmed.len(), 1);
}

#[test]
fn a_step_is_a_jerk_only_if_no_recent_speed_explains_it() {
    let at = |x: f64| Pose::translation(x, 0.0, 0.0);
    let moved = |motion: Motion, x: f64, stamp_s: f64| motion.moved_to(&Posterior::exact(at(x)), stamp_s);
    let unknown = Motion::at_rest(at(0.0), 0.0);
    assert!(!unknown.is_jerked_to(&at(0.2), 0.1));
    let slow = moved(unknown, 0.01, 0.1);
    assert!(slow.is_jerked_to(&at(0.2), 0.2));
    assert!(!slow.is_jerked_to(&at(0.05), 0.2));
    let just_stopped = moved(moved(unknown, 0.2, 0.1), 0.2, 0.2);
    assert!(!just_stopped.is_jerked_to(&at(0.4), 0.3));
    let long_stopped = moved(moved(just_stopped, 0.2, 3.0), 0.2, 3.1);
    assert!(long_stopped.is_jerked_to(&at(0.4), 3.2));
}

#[test]
fn a_far_place_is_reached_only_in_time_or_after_resuming() {
    let far = Pose::translation(0.0, 0.0, 1.5);
    assert!(!Track::starting_at(origin()).reach(0.1).holds(&far));
    assert!(Track::starting_at(origin()).reach(1.0).holds(&far));
    assert!(Track::lost_at(origin()).reach(0.1).holds(&far));
}
