use std::path::Path;

use crate::geometry::{Depth, Image};
use crate::source::contents::{Contents, Stream, Streams};
use crate::source::tests::{assert_contains, assert_near};
use crate::testing::{config, room};
use crate::{Frame, Result, Source};

const INTERVAL_S: f64 = 0.1;

/// Views of a room, whose colour arrives `late` frames after its depth and is stamped `ahead_s` ahead of it.
struct Lagging {
    frames: Vec<Frame>,
    late: usize,
    ahead_s: f64,
}

impl Streams for Lagging {
    fn depth(&self, index: usize) -> Result<Depth> {
        Ok((*self.frames[index + self.late].depth).clone())
    }

    fn colour(&self, index: usize) -> Result<Image<[u8; 3]>> {
        Ok(self.frames[index].colour.as_ref().unwrap().image.clone())
    }

    fn own_stamp_s(&self, stream: Stream, index: usize) -> Option<f64> {
        Some(match stream {
            Stream::Depth => (index + self.late) as f64 * INTERVAL_S,
            Stream::Colour => index as f64 * INTERVAL_S + self.ahead_s,
        })
    }

    fn colour_offset_s(&self) -> f64 {
        self.ahead_s - self.late as f64 * INTERVAL_S
    }
}

fn views(frames_apart: usize) -> Vec<Frame> {
    let demo = room([160, 120], 1);
    (0..15).map(|index| demo.frame_from(&demo.true_pose(frames_apart * index))).collect()
}

fn source(frames: &[Frame], late: usize, ahead_s: f64) -> Source {
    let streams = Box::new(Lagging { frames: frames.to_vec(), late, ahead_s });
    let contents = Contents { streams, ..room([160, 120], frames.len() - late).contents() };
    Source::of_contents(Path::new("lagging"), contents, &config(&[])).unwrap()
}

#[test]
fn the_images_tell_a_second_clock_from_a_slow_stream() {
    let frames = views(25);
    for (late, ahead_s) in [(0, 0.3), (0, -0.3), (3, 0.0)] {
        let source = source(&frames, late, ahead_s);
        assert_eq!(source.warnings(), [""; 0], "{late} frames late and {ahead_s} s ahead");
        let frame = source.frame(5).unwrap();
        let colour = frame.colour.unwrap();
        let is_own = colour.image == frames[5 + late].colour.as_ref().unwrap().image;
        assert!(is_own, "{late} frames late and {ahead_s} s ahead");
        assert_near(colour.stamp_s, frame.stamp_s, 1e-9);
    }
}

#[test]
fn a_pairing_that_the_images_cannot_confirm_is_warned_of() {
    let demo = room([160, 120], 1);
    let frames = vec![demo.frame_from(&demo.true_pose(0)); 15];
    assert_contains(&source(&frames, 0, 0.7).warnings()[0], "colour is stamped 0.70 s later");
}
