use super::*;

const SIDE: usize = 40;

/// Samples are 5 cm apart at the depth of 1 m at which these tests put everything.
fn camera() -> Intrinsics {
    Intrinsics::new([SIDE, SIDE], [20.0, 20.0, 19.5, 19.5])
}

/// Segments a frame whose samples have these labels, by column and row.
fn find(segmenter: &mut Segmenter, label: impl Fn(usize, usize) -> Label) -> Option<Image<bool>> {
    let sample = |at: usize| Sample::new(1.0, label(at % SIDE, at / SIDE));
    let samples: Vec<Sample> = (0..SIDE * SIDE).map(sample).collect();
    segmenter.find(&samples, &camera(), 1).map(|mask| mask.squares([SIDE, SIDE]))
}

/// Labels a square of 10x10 samples in front of the model.
fn square(label: Label) -> impl Fn(usize, usize) -> Label {
    move |x, y| if (10..20).contains(&x) && (10..20).contains(&y) { label } else { Label::Known }
}

#[test]
fn new_surface_and_a_thin_fringe_in_free_space_are_not_moving() {
    let fringe = |x, _| if x == 7 { Label::Free } else { Label::Known };
    assert!(find(&mut Segmenter::default(), fringe).is_none());
    assert!(find(&mut Segmenter::default(), square(Label::New)).is_none());
}

#[test]
fn a_moving_thing_takes_in_new_surface_only_within_its_reach() {
    let mask = find(&mut Segmenter::default(), |x, _| if x < 5 { Label::Free } else { Label::New }).unwrap();
    let columns = mask.pixels[..SIDE].iter().filter(|&&is_moving| is_moving).count();
    // Five columns are free, eleven or twelve are within 0.6 m of them, and the mask is widened by two.
    assert!((18..=19).contains(&columns), "{columns} columns");
}

#[test]
fn a_thing_that_has_left_free_space_is_followed_for_a_limited_time() {
    let mut segmenter = Segmenter::default();
    let mask = find(&mut segmenter, square(Label::Free));
    assert!(mask.is_some());
    for frame in 0..MAX_FOLLOWED_FRAMES {
        assert!(!segmenter.is_quiet(0, SIDE * SIDE), "frame {frame}");
        assert_eq!(find(&mut segmenter, square(Label::New)), mask, "frame {frame}");
    }
    assert_eq!(find(&mut segmenter, square(Label::New)), None);
    assert!(segmenter.is_quiet(0, SIDE * SIDE));
}

#[test]
fn a_thing_that_stands_clear_moves_as_a_whole_though_most_of_it_is_on_the_model() {
    let masked_with_wall_at = |wall_m: f32| {
        let sample = |at: usize| match (at % SIDE, at / SIDE) {
            (10..12, 10..30) => Sample::new(1.0, Label::Arrived),
            (12..30, 10..30) => Sample::new(1.0, Label::Known),
            _ => Sample::new(wall_m, Label::Known),
        };
        let samples: Vec<Sample> = (0..SIDE * SIDE).map(sample).collect();
        let mask = Segmenter::default().find(&samples, &camera(), 1).unwrap().squares([SIDE, SIDE]);
        mask.pixels[20 * SIDE..][..SIDE].iter().filter(|&&is_moving| is_moving).count()
    };
    assert_eq!(masked_with_wall_at(2.0), 20 + 4);
    assert_eq!(masked_with_wall_at(1.0), 2 + 4);
}

#[test]
fn a_surface_goes_on_over_a_ridge_and_ends_in_a_valley() {
    let camera = Intrinsics::new([SIDE, SIDE], [200.0, 200.0, 19.5, 19.5]);
    let mut random = fastrand::Rng::with_seed(3);
    for case in 0..40 {
        let slope = (0.7 + random.f32()) * if case % 2 == 0 { 1.0 } else { -1.0 };
        let step = if case % 4 < 2 { 1 } else { SIDE };
        let depth_m = |at: usize| 1.0 / (1.0 - slope * ((at / step % SIDE) as f32 - 19.5).abs() / 200.0);
        let samples: Vec<Sample> = (0..SIDE * SIDE).map(|at| Sample::new(depth_m(at), Label::New)).collect();
        let relief = Relief::new(&samples, [SIDE; 2], &camera, 1);
        let before_fold = 19 * SIDE + 19;
        assert_eq!(relief.continues(before_fold, before_fold + step), slope > 0.0, "slope {slope}");
        assert!(relief.continues(8 * SIDE + 8, 8 * SIDE + 8 + step), "slope {slope}");
    }
}
