use super::*;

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
    assert_eq!(ranked(&depth, &colour, Cable::Usb3)[0], pair([848, 480], Some([960, 540])));
    assert_eq!(ranked(&depth, &[], Cable::Usb3)[0], pair([848, 480], None));

    let depth = modes(&[([1280, 720], &[6]), ([640, 480], &[6, 15, 30]), ([480, 270], &[6, 15, 30, 60])]);
    let colour =
        modes(&[([1280, 720], &[6, 15]), ([640, 480], &[6, 15, 30]), ([424, 240], &[6, 15, 30, 60])]);
    assert_eq!(ranked(&depth, &colour, Cable::Usb2)[0], pair([640, 480], Some([424, 240])));
    assert_eq!(ranked(&[], &colour, Cable::Usb2), []);
}
