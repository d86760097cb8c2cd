use super::*;
use crate::source::tests::{assert_contains, assert_near};

const VGA: [usize; 2] = [640, 480];
const NO_SIZE: [usize; 2] = [0, 0];
const NUMBERS: [f64; 4] = [500.0, 502.0, 318.5, 245.5];

/// Fits a camera with `NUMBERS` that says it is for `stated`. The error is the whole refusal.
fn fit(
    stated: [usize; 2],
    size: [usize; 2],
    other: Option<[usize; 2]>,
) -> Result<(Intrinsics, Remarks), String> {
    let mut remarks = Remarks::default();
    let target = Target { stream: "depth", size, other_size: &|| other, is_cropped: false };
    match fitted(Intrinsics::new(stated, NUMBERS), target, &mut remarks) {
        Ok(camera) => Ok((camera, remarks)),
        Err(misfit) => Err(format!("{}; {}", misfit.cause, misfit.remedy("depth"))),
    }
}

#[test]
fn a_matrix_whose_size_is_stated_or_is_the_other_streams_is_scaled_with_a_note() {
    for size in [[256, 192], [320, 240], [512, 384], [1280, 960]] {
        for (stated, other) in [(VGA, None), (NO_SIZE, Some(VGA)), (size, Some(VGA))] {
            let (camera, remarks) = fit(stated, size, other).unwrap();
            assert_eq!(camera, Intrinsics::new(VGA, NUMBERS).resized(size), "{stated:?} for {size:?}");
            assert_contains(&remarks.notes[0], &format!("for 640x480 images, but they are {}", text(size)));
            assert_eq!(remarks.warnings, [""; 0]);
        }
    }
}

#[test]
fn a_bare_matrix_for_a_size_that_nothing_confirms_is_refused_with_the_numbers_to_give() {
    for (size, numbers) in
        [([320, 240], "250.00,251.00,159.00,122.50"), ([1280, 960], "1000.00,1004.00,637.50,491.50")]
    {
        let refusal = fit(NO_SIZE, size, Some(size)).err().unwrap();
        assert_contains(&refusal, &text(size));
        assert_contains(&refusal, "for images of 640x480");
        assert_contains(&refusal, numbers);
    }
}

#[test]
fn images_that_were_turned_are_named_with_the_numbers_for_each_turn() {
    let refusal = fit(VGA, [480, 640], None).err().unwrap();
    let (_, remarks) = fit(NO_SIZE, [480, 640], None).unwrap();
    for message in [&refusal, &remarks.warnings[0]] {
        assert_contains(message, "640x480");
        assert_contains(message, "480x640");
        assert_contains(message, "502.00,500.00,233.50,318.50 if the images were turned clockwise");
        assert_contains(message, "502.00,500.00,245.50,320.50 if the images were turned anticlockwise");
    }
}

#[test]
fn a_bare_matrix_for_another_shape_is_warned_of() {
    for size in [[848, 480], [640, 360], [1280, 720], [512, 424]] {
        let said =
            fit(NO_SIZE, size, None).map_or_else(|refusal| refusal, |(_, remarks)| remarks.warnings.concat());
        assert_contains(&said, "for images of 640x480");
    }
}

#[test]
fn a_stated_size_that_the_matrix_belies_does_not_scale_it() {
    let (camera, remarks) = fit([1280, 960], VGA, None).unwrap();
    assert_eq!(camera, Intrinsics::new(VGA, NUMBERS));
    assert_contains(&remarks.warnings[0], "1280x960");
}

#[test]
fn the_users_numbers_are_never_changed() {
    let camera = Intrinsics::new([1280, 960], NUMBERS);
    let mut remarks = Remarks::default();
    assert_eq!(given(camera, &mut remarks).ok(), Some(camera));
    assert_contains(&remarks.warnings[0], "far from the centre");
}

#[test]
fn a_distortion_that_folds_the_image_is_told_of() {
    let camera = Intrinsics::new(VGA, NUMBERS);
    let cases: [(&[f64], bool, &str); 5] = [
        (&[0.26, -0.95, -0.005, 0.003, 1.16], true, ""),
        (&[-0.28, 0.07], true, ""),
        (&[-0.75], true, "the corners"),
        (&[-3.0], false, "ignored"),
        (&[0.1, 0.0, 5.0], false, "ignored"),
    ];
    for (coefficients, is_used, said) in cases {
        let stated = Distortion::named("plumb_bob", coefficients).unwrap();
        let mut remarks = Remarks::default();
        assert_eq!(unfolded(stated, &camera, "colour", &mut remarks) == stated, is_used, "{coefficients:?}");
        assert_eq!(remarks.warnings.is_empty(), said.is_empty(), "{coefficients:?}: {:?}", remarks.warnings);
        assert_contains(&remarks.warnings.concat(), said);
    }
}

#[test]
fn colour_of_another_shape_keeps_square_pixels() {
    let mut remarks = Remarks::default();
    let squeezed = Intrinsics::new(VGA, [450.0, 600.0, 319.5, 239.5]);
    assert_near(registered(&squeezed, [1280, 720], &mut remarks).fy, 900.0, 1e-9);
    assert_eq!(remarks.warnings, [""; 0]);

    let own_view = Intrinsics::new(VGA, [450.0, 450.0, 319.5, 239.5]);
    let colour = registered(&own_view, [1280, 720], &mut remarks);
    assert_eq!(colour, Intrinsics::new([1280, 720], [900.0, 900.0, 639.5, 359.5]));
    assert_contains(&remarks.warnings[0], "colour is 1280x720 and depth is 640x480");
}
