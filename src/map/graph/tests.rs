use super::*;
use crate::source::demo::looking;
use crate::testing::{pose_error, random_pose};

/// Sixty keyframes go once round a circle.
fn truth(index: usize) -> Pose {
    looking([0.0; 3], [6.0 * index as f64, 0.0, 0.0]) * Pose::translation(0.0, 0.0, 2.0)
}

fn edge(ends: [usize; 2], error: Pose) -> Edge {
    let first_from_second = truth(ends[0]).inv_mul(&truth(ends[1])) * error;
    Edge::new(ends, first_from_second, 1.0)
}

fn ring(mut error: impl FnMut() -> Pose) -> Graph {
    let mut graph = Graph::default();
    graph.start_fragment(truth(0));
    for index in 1..60 {
        graph.extend(edge([index - 1, index], error()));
    }
    graph
}

fn worst_m(poses: &[Pose]) -> f64 {
    poses.iter().enumerate().map(|(index, pose)| pose_error(pose, &truth(index)).0).fold(0.0, f64::max)
}

#[test]
fn a_true_loop_removes_drift_and_a_false_one_changes_nothing() {
    let mut graph = ring(|| looking([0.0; 3], [0.15, 0.0, 0.0]));
    let before = graph.poses.clone();
    assert_eq!(graph.link(Edge { ends: [0, 30], ..edge([0, 1], Pose::identity()) }), Linked::Rejected);
    assert_eq!(graph.poses, before);
    assert_eq!(graph.links, []);

    assert_eq!(graph.link(edge([0, 59], Pose::identity())), Linked::Moved);
    let before_m = worst_m(&before);
    let after_m = worst_m(&graph.poses);
    assert!(after_m < before_m / 5.0, "from {before_m} m to {after_m} m");
    assert_eq!(graph.poses[0], truth(0));
    assert_eq!(graph.link(edge([1, 59], Pose::identity())), Linked::Fitted);
    assert_eq!(graph.around(0, 1), HashSet::from([0, 1, 59]));
}

#[test]
fn landmarks_improve_on_noisy_edges_despite_wrong_ones() {
    let mut random = fastrand::Rng::with_seed(11);
    let mut graph = ring(|| random_pose(&mut random, 0.005, 0.005));
    for edge in &mut graph.tracked {
        let motion = truth(edge.ends[0]).inv_mul(&truth(edge.ends[1])).cast::<f32>();
        for index in 0..30 {
            let point = [random.f32() - 0.5, random.f32() - 0.5, 0.7 + 0.6 * random.f32()];
            let from_first = motion.transform_point(&point.into()).into();
            let from_second = if index == 0 { [0.3, 0.3, 1.0] } else { point };
            edge.landmarks.push([from_first, from_second]);
        }
    }
    let adjusted: Vec<Pose> = graph.bundle_adjusted().iter().map(|solved| solved.pose).collect();
    let before_m = worst_m(&graph.poses);
    let after_m = worst_m(&adjusted);
    assert!(after_m < 0.75 * before_m, "from {before_m} m to {after_m} m");
}

#[test]
fn a_joined_fragment_moves_into_the_older_world() {
    let mut graph = ring(Pose::identity);
    graph.start_fragment(Pose::identity());
    graph.extend(edge([60, 61], Pose::identity()));
    graph.join(edge([3, 61], Pose::identity()));
    assert_eq!(graph.fragments, [0; 62]);
    assert!(worst_m(&graph.poses) < 1e-9, "{} m", worst_m(&graph.poses));
}

/// A ring whose second half has lost its way, and that a false link has joined to the first.
fn falsely_joined(random: &mut fastrand::Rng, false_links: usize) -> Graph {
    let mut graph = Graph::default();
    for index in 0..60 {
        if index % 30 == 0 {
            graph.start_fragment(truth(index));
        } else {
            graph.extend(edge([index - 1, index], random_pose(random, 0.001, 0.001)));
        }
    }
    let look_alike = |step: usize| Edge { ends: [10 + step, 31 + step], ..edge([0, 0], Pose::identity()) };
    graph.join(look_alike(0));
    for step in 1..false_links {
        assert_ne!(graph.link(look_alike(step)), Linked::Rejected);
    }
    graph
}

/// Offers the true links of the ring's last `count` keyframes, and returns what the last of them overruled.
fn appeal_true_links(graph: &mut Graph, count: usize) -> Option<disputes::Overruled> {
    let mut disputes = Disputes::default();
    let mut overruled = None;
    for own in 60 - count..60 {
        assert_eq!(overruled, None, "before the link of {own}");
        assert_eq!(graph.link(edge([0, own], Pose::identity())), Linked::Rejected);
        overruled = disputes.appeal(graph, edge([0, own], Pose::identity()));
    }
    overruled
}

#[test]
fn a_false_link_is_taken_out_when_two_more_keyframes_contradict_it_than_support_it() {
    for seed in 0..6 {
        let false_links = 1 + seed as usize % 3;
        let mut graph = falsely_joined(&mut fastrand::Rng::with_seed(seed), false_links);
        assert!(worst_m(&graph.poses) > 1.0);
        assert_eq!(appeal_true_links(&mut graph.clone(), false_links + 1), None);

        let overruled = appeal_true_links(&mut graph, false_links + 2).unwrap();
        assert_eq!((overruled.removed.len(), overruled.added.len()), (false_links, false_links + 2));
        assert_eq!(graph.fragments, [0; 60]);
        assert!(worst_m(&graph.poses) < 0.15, "seed {seed}: {} m", worst_m(&graph.poses));
    }
}

#[test]
fn no_number_of_look_alikes_overrules_tracking() {
    let mut graph = ring(Pose::identity);
    assert_eq!(graph.link(edge([0, 59], Pose::identity())), Linked::Fitted);
    let mut disputes = Disputes::default();
    for step in 0..10 {
        let look_alike = Edge { ends: [step, 30 + step], ..edge([0, 0], Pose::identity()) };
        assert_eq!(disputes.appeal(&mut graph, look_alike), None);
    }
    assert_eq!(graph.links.len(), 1);
}
