use super::*;

#[test]
fn a_gap_holds_as_many_images_as_the_rate_says_unless_a_total_is_stated() {
    let times = [10.0, 11.0, 12.0, 16.0, 17.0, 20.0, 21.0];
    let gaps = BTreeSet::from([3]);
    assert_eq!(lost_times(&times, &gaps, None), [13.0, 14.0, 15.0]);
    assert_eq!(lost_times(&times, &gaps, Some(9)), [13.0, 14.0]);
    assert_eq!(lost_times(&times, &gaps, Some(11)), [13.0, 14.0, 15.0, 22.0]);
    assert_eq!(lost_times(&times, &BTreeSet::from([0]), Some(9)), [9.0, 8.0]);
    assert_eq!(lost_times(&times, &BTreeSet::new(), None), [0.0; 0]);
}

#[test]
fn a_damaged_time_or_total_cannot_claim_an_endless_loss() {
    let gaps = BTreeSet::from([3]);
    assert_eq!(lost_times(&[0.0, 1.0, 2.0, 1e18], &gaps, None).len(), 100);
    assert_eq!(lost_times(&[0.0, 1.0, 2.0, 3.0], &gaps, Some(usize::MAX)).len(), 100);
}
