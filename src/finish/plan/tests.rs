//! Plans of made-up flats, against their true layouts.

mod editing;
mod score;

use std::sync::Arc;

use nalgebra::{Isometry3, Vector3};

use super::*;
use crate::geometry::Pose;
use crate::scanner::planning::Sweeps;
use crate::source::demo::Demo;
use crate::source::demo::flat::Layout;
use crate::testing::*;
use crate::{Config, Scanner};
use score::Score;

/// Every `stride`-th frame's depth with its true pose, in a world that is moved by `scan_from_truth`.
fn vantages(demo: &Demo, stride: usize, scan_from_truth: &Pose) -> Vec<Vantage> {
    let mut demo = demo.clone().sized([160, 120], demo.frames);
    demo.calibration.colour = None;
    let vantage = |index: usize| {
        let pose = demo.true_pose(index * stride);
        let sweep = Arc::new(Sweep::of(&demo.frame_from(&pose), None, settings().sensor));
        Ok(Vantage { sweep, world_from_camera: scan_from_truth * pose })
    };
    on_all_cores_watched(demo.frames / stride, vantage).unwrap()
}

impl Plan {
    /// Rooms that are each given by their corners, with every wall seen.
    pub fn of_outlines(outlines: &[&[[f64; 2]]]) -> Self {
        let wall = |(&from, &to): (&[f64; 2], &[f64; 2])| Wall {
            from: from.into(),
            to: to.into(),
            evidence: Evidence::Seen,
            offset_sigma_m: 0.002,
        };
        let room = |(number, outline): (u32, &&[[f64; 2]])| Room {
            name: format!("Room {number}"),
            storey: 0,
            walls: line::sides_of(outline).map(wall).collect(),
            height_m: Some(2.5),
        };
        Self { rooms: (1..).zip(outlines).map(room).collect(), floors_m: vec![0.0], ..Self::default() }
    }
}

#[test]
fn flats_with_true_poses_are_planned_in_any_world() {
    let mut score = Score::default();
    for seed in [0, 1, 2] {
        let layout = Layout::new(seed);
        let scan_from_truth = random_pose(&mut fastrand::Rng::with_seed(seed), 3.0, 2.0);
        let plan = Plan::of(&vantages(&Demo::flat(&layout), 15, &scan_from_truth), false).unwrap().unwrap();
        score.add(&plan, &layout, &scan_from_truth.inverse());
    }
    score.assert_good();
}

/// The walk never looks high enough to see more than the corners of the ceiling in two small rooms of this flat.
#[test]
fn a_glimpse_of_the_ceiling_gives_a_height_that_other_rooms_confirm() {
    let layout = Layout::new(5);
    let plan = Plan::of(&vantages(&Demo::flat(&layout), 4, &Pose::identity()), false).unwrap().unwrap();
    let mut score = Score::default();
    score.add(&plan, &layout, &Pose::identity());
    score.assert_good();
}

#[test]
fn an_outline_that_holds_a_corner_of_itself_twice_is_no_room() {
    let once = [[0.0, 0.0], [7.0, 0.0], [7.0, 4.0], [0.0, 4.0]].map(Place::from);
    let inner_loop = [[0.0, 1.0], [4.0, 3.0], [0.0, 3.0]].map(Place::from);
    assert!(line::is_simple(&once));
    assert!(!line::is_simple(&[&once[..], &inner_loop].concat()));
}

#[test]
fn each_storey_has_its_own_rooms() {
    let room = vantages(&Demo::named("room").unwrap(), 12, &Pose::identity());
    let raised = |vantage: &Vantage| Vantage {
        world_from_camera: Isometry3::translation(0.4, -3.0, 0.0) * vantage.world_from_camera,
        ..vantage.clone()
    };
    let both: Vec<Vantage> = room.iter().cloned().chain(room.iter().map(raised)).collect();
    let plan = Plan::of(&both, true).unwrap().unwrap();
    assert!(
        plan.floors_m.len() == 2 && (plan.floors_m[1] - plan.floors_m[0] - 3.0).abs() < 0.01,
        "{:?}",
        plan.floors_m
    );
    assert_eq!([0, 1].map(|storey| plan.rooms_on(storey).count()), [1, 1]);
}

#[test]
fn a_wall_alone_or_a_toy_on_a_stand_gives_no_plan() {
    assert!(Plan::of(&[], false).unwrap().is_err());
    for demo in [wall(crate::source::demo::Paint::Bricks, still), Demo::named("turntable").unwrap()] {
        assert!(Plan::of(&vantages(&demo, 10, &Pose::identity()), false).unwrap().is_err());
    }
}

#[test]
#[ignore = "it tracks 60,000 frames, so it wants a GPU; it gives the figures in docs/performance.md"]
fn ten_flats_are_tracked_and_planned() {
    let score = &std::sync::Mutex::new(Score::default());
    // The scans share a context, since a card switches slowly between several.
    let gpu = &gpu();
    let plan_flat = |seed: u64| {
        let layout = Layout::new(seed);
        let demo = Demo::flat(&layout);
        let config = Config::default();
        let mut scanner = Scanner::on(gpu.sibling().unwrap(), &config).unwrap();
        for frame in demo.source(&config).frames().unwrap() {
            scanner.process(&frame.unwrap()).unwrap();
        }
        scanner.finish().unwrap();
        let plan = scanner.survey(None).plan(&mut Sweeps::default()).unwrap().unwrap();
        let poses = scanner.trajectory().len();
        let error_m = demo.aligned_error_m(&scanner);
        println!("flat {seed}: {poses} of {} poses, {error_m:.4} m out", demo.frames);
        let mut score = score.lock().unwrap();
        score.add(&plan, &layout, &demo.truth_from_scan(&scanner));
        score.print();
    };
    // While some flats are refined, the others keep the cores busy drawing frames.
    let at_once = crate::threads::spare_cores().min(5);
    std::thread::scope(|scope| {
        for first in 0..at_once as u64 {
            scope.spawn(move || (0..10 - first).rev().step_by(at_once).for_each(plan_flat));
        }
    });
    score.lock().unwrap().assert_good();
}
