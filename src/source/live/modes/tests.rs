use super::*;

const USB2: Limits = Limits { is_on_usb2: true, needs_equal_sizes: false };

fn modes(list: &[([usize; 2], &[usize])]) -> Vec<Mode> {
    list.iter().flat_map(|&(size, rates)| rates.iter().map(move |&rate_hz| Mode { size, rate_hz })).collect()
}

#[test]
fn the_best_pair_suits_the_camera_and_its_cable() {
    let mode = |size| Mode { size, rate_hz: 30 };
    let pair = |depth, colour: Option<_>| ModePair { depth: mode(depth), colour: colour.map(mode) };
    let depth = modes(&[
        ([1280, 720], &[6, 30]),
        ([848, 480], &[6, 30, 90]),
        ([640, 480], &[15, 30]),
        ([256, 144], &[300]),
    ]);
    let colour = modes(&[([1920, 1080], &[30]), ([960, 540], &[6, 30, 60]), ([640, 480], &[15, 30])]);
    assert_eq!(ranked(&depth, &colour, Limits::default())[0], pair([848, 480], Some([960, 540])));
    assert_eq!(ranked(&depth, &[], Limits::default())[0], pair([848, 480], None));

    let depth = modes(&[([1280, 720], &[6]), ([640, 480], &[6, 15, 30]), ([480, 270], &[6, 15, 30, 60])]);
    let colour =
        modes(&[([1280, 720], &[6, 15]), ([640, 480], &[6, 15, 30]), ([424, 240], &[6, 15, 30, 60])]);
    assert_eq!(ranked(&depth, &colour, USB2)[0], pair([640, 480], Some([424, 240])));
    assert_eq!(ranked(&[], &colour, USB2), []);
}

#[test]
fn a_d405_is_asked_only_for_equal_sizes() {
    let offered = modes(&[
        ([1280, 720], &[5]),
        ([640, 480], &[5, 15, 30]),
        ([480, 270], &[5, 15, 30]),
        ([424, 240], &[30]),
    ]);
    let is_equal = |pair: &ModePair| pair.colour.is_none_or(|colour| colour.size == pair.depth.size);
    assert!(!is_equal(&ranked(&offered, &offered, USB2)[0]), "the limit would change nothing");
    let pairs = ranked(&offered, &offered, Limits { needs_equal_sizes: true, ..USB2 });
    assert!(pairs.iter().all(is_equal), "{pairs:?}");
    assert!(pairs[0].colour.is_some(), "{pairs:?}");
}
