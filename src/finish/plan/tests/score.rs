//! Plans against the layouts that they were made from.

use super::*;
use crate::finish::plan::line::{area_m2, sides_of};

/// A corner or an opening that is within this distance of a true one is that one.
const SAME_M: f64 = 0.3;

/// Whatever was not found has an infinite error.
#[derive(Default)]
pub struct Score {
    lengths_m: Vec<f64>,
    /// The errors of lengths, in their own sigmas.
    sigmas: Vec<f64>,
    area_shares: Vec<f64>,
    heights_m: Vec<f64>,
    widths_m: Vec<f64>,
    invented_rooms: usize,
    invented_openings: usize,
}

fn share_within(errors: &[f64], bound: f64) -> f64 {
    errors.iter().filter(|error| error.abs() <= bound).count() as f64 / errors.len() as f64
}

impl Score {
    pub fn add(&mut self, plan: &Plan, layout: &Layout, truth_from_scan: &Pose) {
        let scan_from_truth = truth_from_scan.inverse().cast::<f32>();
        let on_plan = |at: &nalgebra::Vector2<f32>| {
            plan.place_of(&(scan_from_truth * nalgebra::Point3::new(at.x, -1.0, at.y)).coords).0
        };
        self.invented_rooms += plan.rooms.len().saturating_sub(layout.chambers.len());
        for (number, chamber) in layout.chambers.iter().enumerate() {
            let corners: Vec<Place> = chamber.corners.iter().map(on_plan).collect();
            let room = plan.rooms.iter().find(|room| room.contains(&on_plan(&chamber.middle)));
            let area_share = room.map_or(f64::INFINITY, |room| room.area_m2() / area_m2(&corners) - 1.0);
            self.area_shares.push(area_share);
            self.heights_m.push(
                room.and_then(|room| room.height_m).unwrap_or(f64::INFINITY) - f64::from(layout.height_m),
            );
            for (from, to) in sides_of(&corners) {
                let is_it = |wall: &Wall| (wall.from - from).norm().max((wall.to - to).norm()) < SAME_M;
                let found = room.and_then(|room| Some((room, room.walls.iter().position(is_it)?)));
                let error_m = found
                    .map_or(f64::INFINITY, |(room, index)| room.walls[index].length_m() - (to - from).norm());
                self.lengths_m.push(error_m);
                self.sigmas
                    .push(found.map_or(f64::INFINITY, |(room, index)| error_m / room.length_sigma_m(index)));
                if error_m.abs() > 0.02 {
                    println!(
                        "flat {}, room {number}: the wall from {:.2?} to {:.2?} is {error_m:.3} m out",
                        layout.seed,
                        from.as_slice(),
                        to.as_slice()
                    );
                }
            }
            if area_share.abs() > 0.015 {
                println!(
                    "flat {}, room {number}: {:.2?} is not {corners:.2?}",
                    layout.seed,
                    room.map(Room::outline)
                );
            }
        }
        let mut left: Vec<&Opening> = plan.openings.iter().collect();
        for hole in &layout.holes {
            let is_it = |opening: &&Opening| {
                (opening.kind == OpeningKind::Door) == hole.is_door()
                    && (opening.middle() - on_plan(&hole.middle())).norm() < SAME_M
            };
            let width_m =
                left.iter().position(is_it).map_or(f64::INFINITY, |index| left.remove(index).width_m());
            let error_m = width_m - f64::from((hole.ends[1] - hole.ends[0]).norm());
            self.widths_m.push(error_m);
            if error_m.abs() > 0.05 {
                println!(
                    "flat {}: the opening at {:.2?} is {error_m:.3} m out",
                    layout.seed,
                    on_plan(&hole.middle()).as_slice()
                );
            }
        }
        self.invented_openings += left.len();
        for opening in left {
            println!("flat {}: there is no {opening:.2?}", layout.seed);
        }
    }

    pub fn print(&self) {
        let Self { lengths_m, sigmas, area_shares, heights_m, widths_m, invented_rooms, invented_openings } =
            self;
        let figures = [
            ("lengths", lengths_m, [0.01, 0.02]),
            ("sigmas", sigmas, [1.0, 2.0]),
            ("areas", area_shares, [0.005, 0.015]),
            ("heights", heights_m, [0.01, 0.02]),
            ("widths", widths_m, [0.02, 0.05]),
        ];
        for (name, errors, bounds) in figures {
            let shares = bounds.map(|bound| share_within(errors, bound));
            let worst = errors.iter().fold(0.0, |worst, error| error.abs().max(worst));
            println!(
                "{} {name}: {shares:.3?} are within {bounds:?}, and the worst is {worst:.4}",
                errors.len()
            );
        }
        println!("{invented_rooms} rooms and {invented_openings} openings are invented");
    }

    pub fn assert_good(&self) {
        self.print();
        let Self { lengths_m, sigmas, area_shares, heights_m, widths_m, invented_rooms, invented_openings } =
            self;
        assert!(*invented_rooms == 0 && 10 * invented_openings < widths_m.len());
        assert!(share_within(lengths_m, 0.02) >= 0.95 && share_within(sigmas, 2.0) >= 0.9);
        assert!(share_within(area_shares, 0.015) >= 1.0 && share_within(heights_m, 0.02) >= 1.0);
        assert!(share_within(widths_m, 0.05) >= 0.9);
    }
}
