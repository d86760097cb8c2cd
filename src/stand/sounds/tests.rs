use super::*;

#[test]
fn every_cue_is_loud_and_neither_clips_nor_clicks() {
    for cue in [Cue::Start, Cue::TooFast, Cue::Done, Cue::StartOver] {
        let samples: Vec<f32> = [0.0].into_iter().chain(cue.samples()).chain([0.0]).collect();
        let peak = samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak));
        let steepest = samples.windows(2).fold(0.0, |steepest, pair| (pair[1] - pair[0]).abs().max(steepest));
        assert!((0.4..1.0).contains(&peak), "{cue:?} peaks at {peak}");
        assert!(steepest < 0.12, "{cue:?} steps by {steepest}");
    }
}
