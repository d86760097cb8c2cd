//! The user's corrections.

use super::*;

/// Rooms of 4 by 3 and 2 by 3 metres, with 0.1 between them.
fn two_rooms() -> Plan {
    Plan::of_outlines(&[
        &[[0.0, 0.0], [4.0, 0.0], [4.0, 3.0], [0.0, 3.0]],
        &[[4.1, 0.0], [6.1, 0.0], [6.1, 3.0], [4.1, 3.0]],
    ])
}

fn at(x: f32, y: f32) -> Vector3<f32> {
    Vector3::new(x, -1.0, y)
}

#[track_caller]
fn assert_areas(plan: &Plan, true_m2: &[f64]) {
    let areas_m2: Vec<f64> = plan.rooms.iter().map(Room::area_m2).collect();
    let are_right = areas_m2.iter().zip(true_m2).all(|(area_m2, true_m2)| (area_m2 - true_m2).abs() < 1e-4);
    assert!(are_right && areas_m2.len() == true_m2.len(), "{areas_m2:?}");
}

#[test]
fn walls_are_moved_added_and_deleted() {
    let plan = two_rooms();
    let moved = plan.with(&PlanEdit::Move { from: at(0.05, 1.0), to: at(0.55, 2.0) }).unwrap();
    assert_areas(&moved, &[10.5, 6.0]);
    assert_eq!(moved.rooms[0].walls[3].evidence, Evidence::Drawn);
    assert_areas(
        &plan.with(&PlanEdit::AddWall { from: at(0.98, 0.5), to: at(1.02, 2.5) }).unwrap(),
        &[8.85, 6.0, 2.85],
    );
    let merged = plan.with(&PlanEdit::Delete { at: at(4.0, 1.5) }).unwrap();
    assert_areas(&merged, &[18.3]);
    assert_eq!(merged.rooms[0].walls.len(), 4);
    assert!(plan.with(&PlanEdit::Delete { at: at(0.0, 1.5) }).unwrap_err().contains("cannot be closed"));
    assert!(
        plan.with(&PlanEdit::Move { from: at(0.0, 1.0), to: at(5.0, 1.0) }).unwrap_err().contains("cross")
    );
}

#[test]
fn a_door_is_added_slid_and_deleted() {
    let plan = two_rooms().edited(&[
        PlanEdit::AddOpening { kind: OpeningKind::Door, from: at(2.0, 0.1), to: at(1.0, -0.1) },
        PlanEdit::Move { from: at(1.5, 0.0), to: at(2.5, 0.2) },
    ]);
    assert_eq!([plan.openings[0].from, plan.openings[0].to], [Place::new(2.0, 0.0), Place::new(3.0, 0.0)]);
    assert_eq!(plan.with(&PlanEdit::Delete { at: at(2.5, 0.0) }).unwrap(), two_rooms());
}

#[test]
fn a_tape_corrects_every_length_and_a_slip_is_refused() {
    let tape = |length_m| PlanEdit::Tape { at: at(2.0, 0.0), length_m };
    let plan =
        two_rooms().edited(&[tape(3.9), tape(4.4), PlanEdit::Name { at: at(6.0, 2.9), name: "Bad".into() }]);
    assert_areas(&plan, &[14.52, 7.26]);
    assert!((plan.rooms[0].height_m.unwrap() - 2.75).abs() < 1e-9 && plan.rooms[1].name == "Bad");
    for slip_m in [440.0, 0.0, f64::NAN] {
        assert!(plan.with(&tape(slip_m)).unwrap_err().contains("unit"));
    }
}

#[test]
fn any_edits_leave_closed_simple_rooms() {
    for seed in 0..300 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut plan = two_rooms();
        for _ in 0..25 {
            let [from, to] = [(); 2].map(|()| at(6.5 * random.f32() - 0.2, 3.4 * random.f32() - 0.2));
            let edit = match random.u8(..4) {
                0 => PlanEdit::Move { from, to },
                1 => PlanEdit::AddWall { from, to },
                2 => PlanEdit::AddOpening { kind: OpeningKind::Window, from, to },
                _ => PlanEdit::Delete { at: from },
            };
            plan = plan.edited(&[edit]);
            for room in &plan.rooms {
                assert!(line::is_simple(&room.outline()), "seed {seed}");
                assert!(line::sides_of(&room.walls).all(|(wall, next)| wall.to == next.from), "seed {seed}");
            }
        }
    }
}
