use super::*;

fn claim(fragment: usize, x: f64, landmarks: usize) -> Claim {
    Claim { fragment, pose: Pose::translation(x, 0.0, 0.0), landmarks }
}

fn believed(all: &[Claim]) -> Vec<bool> {
    all.iter().map(|claim| claim.is_unrivalled(all, 1.0)).collect()
}

#[test]
fn of_two_places_only_one_that_is_clearly_better_is_believed() {
    assert_eq!(believed(&[claim(0, 0.0, 60), claim(0, 1.0, 50)]), [false, false]);
    assert_eq!(believed(&[claim(0, 0.0, 0), claim(0, 1.0, 0)]), [false, false]);
    assert_eq!(believed(&[claim(0, 0.0, 90), claim(0, 1.0, 50)]), [true, false]);
    assert_eq!(believed(&[claim(0, 0.0, 0), claim(0, 1.0, 20)]), [false, true]);
}

#[test]
fn claims_of_one_place_or_in_two_worlds_are_no_rivals() {
    assert_eq!(believed(&[claim(0, 0.0, 60), claim(0, 0.1, 50)]), [true, true]);
    assert_eq!(believed(&[claim(0, 0.0, 60), claim(7, 1.0, 50)]), [true, true]);
}
