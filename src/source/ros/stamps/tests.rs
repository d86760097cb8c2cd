use super::*;

/// Makes a topic that was recorded at 10 Hz from 500 s.
fn stamps(count: usize, stamp_s: fn(usize) -> f64) -> Stamps {
    let recorded_s = (0..count).map(|index| 500.0 + index as f64 / 10.0).collect();
    Stamps::new(recorded_s, Box::new(move |index| Some(stamp_s(index))))
}

fn true_s(index: usize) -> f64 {
    70.0 + index as f64 / 10.0
}

#[test]
fn stamps_that_are_zero_repeated_or_out_of_line_get_their_true_times_back() {
    let faults: [fn(usize) -> f64; 5] = [
        |index| if index % 7 == 0 { 0.0 } else { true_s(index) },
        |index| if (3..9).contains(&index) || index == 39 { 0.0 } else { true_s(index) },
        |index| true_s(index - usize::from(index % 5 == 2)),
        |index| if index == 8 { 9000.0 } else { true_s(index) },
        |index| if index == 8 { 3.0 } else { true_s(index) },
    ];
    for (number, fault) in faults.into_iter().enumerate() {
        let stamps = stamps(40, fault);
        assert_eq!(stamps.judge(), Verdict::Mendable, "fault {number}");
        for index in 0..40 {
            let error_s = stamps.mended_s(index) - true_s(index);
            assert!(error_s.abs() < 1e-9, "fault {number}: image {index} is {error_s} s off");
        }
    }
}

#[test]
fn a_clock_that_is_set_back_is_found_however_long_the_recording() {
    assert_eq!(stamps(30, |index| true_s(index % 15)).judge(), Verdict::StartAgain);
    let by_a_second = |index| true_s(index) - if index >= 6543 { 1.0 } else { 0.0 };
    assert_eq!(stamps(10_000, by_a_second).judge(), Verdict::StartAgain);
}

#[test]
fn a_clock_that_starts_at_zero_or_runs_slowly_is_sound() {
    assert_eq!(stamps(40, |index| index as f64 / 10.0).judge(), Verdict::Sound);
    assert_eq!(stamps(1000, |index| true_s(index) / 3.0).judge(), Verdict::Sound);
}

#[test]
fn stamps_that_are_all_zero_or_in_whole_seconds_are_missing() {
    assert_eq!(stamps(40, |_| 0.0).judge(), Verdict::Missing);
    assert_eq!(stamps(40, |index| true_s(index).floor()).judge(), Verdict::Missing);
}

#[test]
fn a_recorder_without_a_clock_gives_the_nominal_rate() {
    let stamps = Stamps::new(vec![0.0; 4], Box::new(|_| None));
    assert_eq!(stamps.recorded_s, [0.0, 1.0 / 30.0, 2.0 / 30.0, 0.1]);
}
