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
