//! The times of a topic's images: their own stamps where those can be believed, mended where a few cannot.
//!
//! Reading a stamp may mean unpacking a chunk, so a topic is judged from a sample, and a stamp is mended when it is
//! asked for.

use std::sync::OnceLock;

use crate::source::contents::NOMINAL_RATE_HZ;

/// The sample has this many images from the start, and then about `SPREAD_IMAGES` from the rest.
const FIRST_IMAGES: usize = 20;
const SPREAD_IMAGES: usize = 8;
/// A bad stamp is mended from sound ones that are at most this many images away.
const MENDING_REACH: usize = 64;
/// A stamp that gains this much on the recorder's clock in one step is checked against the next.
const SUSPECT_LEAP_S: f64 = 0.5;
/// Stamps that lose this much on the recorder's clock are searched for a step back.
const SUSPECT_LOSS_S: f64 = 0.1;
/// A first stamp of zero is a true time if the second is below this.
const MAX_SECOND_STAMP_S: f64 = 2.0;
/// Images that were recorded at one time are played this far apart.
const MIN_INTERVAL_S: f64 = 0.001;

/// What a sample says about a topic's stamps, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Sound,
    /// A few are zero, repeated or out of line.
    Mendable,
    /// Their clock goes back, and runs on from there.
    StartAgain,
    /// Too many are zero or repeated to mend.
    Missing,
}

/// Reads the stamp of the image at an index, unless it is damaged.
type ReadStamp = Box<dyn Fn(usize) -> Option<f64> + Send + Sync>;

pub struct Stamps {
    /// These are the times of recording, made to ascend strictly.
    pub recorded_s: Vec<f64>,
    /// This is false if the recorder had no clock, so that `recorded_s` is made up from the images' order.
    pub has_recorded_times: bool,
    read: ReadStamp,
    /// Each image's own stamp is kept here once it has been read.
    stated_s: Vec<OnceLock<Option<f64>>>,
}

impl Stamps {
    /// The times in `recorded_s` do not descend.
    pub fn new(mut recorded_s: Vec<f64>, read: ReadStamp) -> Self {
        let repeats = recorded_s.windows(2).filter(|pair| pair[0] == pair[1]).count();
        let has_recorded_times = 2 * repeats <= recorded_s.len();
        for index in 1..recorded_s.len() {
            if !has_recorded_times {
                recorded_s[index] = recorded_s[0] + index as f64 / NOMINAL_RATE_HZ;
            } else if recorded_s[index] <= recorded_s[index - 1] {
                recorded_s[index] = recorded_s[index - 1] + MIN_INTERVAL_S;
            }
        }
        Self { stated_s: vec![OnceLock::new(); recorded_s.len()], recorded_s, has_recorded_times, read }
    }

    fn len(&self) -> usize {
        self.recorded_s.len()
    }

    fn stated_s(&self, index: usize) -> Option<f64> {
        *self.stated_s.get(index)?.get_or_init(|| (self.read)(index))
    }

    /// A stamp of zero was never set, unless the clock starts there.
    fn set_s(&self, index: usize) -> Option<f64> {
        let stamp_s = self.stated_s(index)?;
        let starts_at_zero =
            || self.stated_s(1).is_none_or(|next_s| next_s > 0.0 && next_s < MAX_SECOND_STAMP_S);
        (stamp_s > 0.0 || (index == 0 && starts_at_zero())).then_some(stamp_s)
    }

    /// Returns an image's own stamp, if it is set and in line with its neighbours.
    pub fn sound_s(&self, index: usize) -> Option<f64> {
        let stamp_s = self.set_s(index)?;
        let Some(before) = index.checked_sub(1) else { return Some(stamp_s) };
        let Some(before_s) = self.set_s(before) else { return Some(stamp_s) };
        let is_sound = if stamp_s > before_s { !self.is_spike(index) } else { self.is_spike(before) };
        is_sound.then_some(stamp_s)
    }

    /// Whether a stamp leaps ahead, and the next one comes back into line.
    fn is_spike(&self, index: usize) -> bool {
        let Some(before) = index.checked_sub(1) else { return false };
        let (Some(before_s), Some(stamp_s)) = (self.set_s(before), self.set_s(index)) else { return false };
        stamp_s - before_s > self.recorded_s[index] - self.recorded_s[before] + SUSPECT_LEAP_S
            && self.set_s(index + 1).is_some_and(|next_s| before_s < next_s && next_s < stamp_s)
    }

    /// Returns an image's own stamp or, if that is bad, one that lies between those of its sound neighbours.
    pub fn mended_s(&self, index: usize) -> f64 {
        if let Some(stamp_s) = self.sound_s(index) {
            return stamp_s;
        }
        let sound = |other: usize| Some((other, self.sound_s(other)?));
        let before = (0..index).rev().take(MENDING_REACH).find_map(sound);
        let after = (index + 1..self.len()).take(MENDING_REACH).find_map(sound);
        if let (Some((before, before_s)), Some((after, after_s))) = (before, after) {
            return before_s + (after_s - before_s) * (index - before) as f64 / (after - before) as f64;
        }
        let sampled =
            || self.sample().into_iter().filter_map(sound).min_by_key(|(other, _)| other.abs_diff(index));
        match before.or(after).or_else(sampled) {
            Some((other, other_s)) => other_s + self.recorded_s[index] - self.recorded_s[other],
            None => self.recorded_s[index],
        }
    }

    /// Lists the images from which the topic is judged, in order.
    pub fn sample(&self) -> Vec<usize> {
        let count = self.len();
        let spread = (FIRST_IMAGES..count.saturating_sub(1)).step_by(count / SPREAD_IMAGES + 1);
        let mut indices: Vec<usize> = (0..count.min(FIRST_IMAGES)).chain(spread).collect();
        if count > FIRST_IMAGES {
            indices.push(count - 1);
        }
        indices
    }

    pub fn judge(&self) -> Verdict {
        let readable: Vec<usize> =
            self.sample().into_iter().filter(|&index| self.stated_s(index).is_some()).collect();
        let sound: Vec<(usize, f64)> =
            readable.iter().filter_map(|&index| Some((index, self.sound_s(index)?))).collect();
        let is_end_sound =
            |ends: &[usize]| ends.is_empty() || ends.iter().any(|&index| self.sound_s(index).is_some());
        let (first, rest) = readable.split_at(readable.partition_point(|&index| index < FIRST_IMAGES));
        if 2 * sound.len() < readable.len() || !is_end_sound(first) || (rest.len() > 2 && !is_end_sound(rest))
        {
            Verdict::Missing
        } else if sound.windows(2).any(|pair| self.goes_back(pair[0], pair[1])) {
            Verdict::StartAgain
        } else if sound.len() < readable.len() {
            Verdict::Mendable
        } else {
            Verdict::Sound
        }
    }

    /// Whether the clock is set back between two images, each given by its index and its sound stamp.
    fn goes_back(&self, mut early: (usize, f64), mut late: (usize, f64)) -> bool {
        let loss_s = |(early, early_s): (usize, f64), (late, late_s): (usize, f64)| {
            (self.recorded_s[late] - self.recorded_s[early]) - (late_s - early_s)
        };
        // A step back that is shorter than the time between the two shows only as a loss, which halving tracks down.
        while late.1 > early.1 && loss_s(early, late) > SUSPECT_LOSS_S {
            let half_way = early.0.midpoint(late.0).max(early.0 + 1);
            let mut between =
                (half_way..late.0).take(MENDING_REACH).chain((early.0 + 1..half_way).rev().take(1));
            let Some(middle) = between.find_map(|index| Some((index, self.sound_s(index)?))) else { break };
            if loss_s(early, middle) > loss_s(middle, late) {
                late = middle;
            } else {
                early = middle;
            }
        }
        late.1 <= early.1
    }
}

#[cfg(test)]
mod tests;
