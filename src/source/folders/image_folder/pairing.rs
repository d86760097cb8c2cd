//! Giving stamps to two series of images, so that those which were taken together get the same.

use std::collections::{BTreeSet, HashMap};

use super::layout::Remarks;
use super::name_times::MIN_CLOCK_STEP;
use super::series::Series;
use crate::source::contents::NOMINAL_RATE_HZ;
use crate::source::folders::image_files::{ImageFile, ImageFiles};
use crate::source::folders::stamps;

/// Two streams' times differ by more than this before their clocks are doubted.
const MIN_CLOCK_OFFSET_S: f64 = 0.125;
pub const REMEDY: &str = "If the model's colours are misplaced, list the pairs in associations.txt as \
                          `depth/a.png color/a.jpg`, or use --depth-only";

pub fn stamped(mut depth: Series, mut colour: Series, remarks: &mut Remarks) -> ImageFiles {
    take_as_times_if_interleaved(&mut depth, &mut colour);
    if let Some(unit) = depth.guessed_unit {
        remarks
            .notes
            .push(format!("going by their steps, the numbers in the images' names are {}", unit.name));
    }
    let has_times = depth.stamps_s.is_some();
    let depth_s = depth.stamps_s.take().unwrap_or_else(|| nominal_stamps_s(depth.paths.len()));
    let colour_s: Vec<Option<f64>> = match colour.stamps_s {
        Some(colour_s) if has_times && overlap(&depth_s, &colour_s) => {
            remarks.warnings.extend(clock_offset_warning(&depth_s, &colour_s));
            colour_s.into_iter().map(Some).collect()
        }
        _ => {
            let partners = by_number(&depth.keys, &colour.keys, remarks);
            partners.into_iter().map(|partner| depth_s.get(partner?).copied()).collect()
        }
    };
    let file = |(path, stamp_s): (_, Option<f64>)| Some(ImageFile { stamp_s: stamp_s?, path });
    let mut files = ImageFiles::new(
        depth.paths.into_iter().zip(depth_s).map(|(path, stamp_s)| ImageFile { stamp_s, path }).collect(),
        colour.paths.into_iter().zip(colour_s).filter_map(file).collect(),
        has_times,
    );
    files.colour.sort_by(|a, b| a.stamp_s.total_cmp(&b.stamp_s));
    files
}

pub fn nominal_stamps_s(count: usize) -> Vec<f64> {
    (0..count).map(|position| position as f64 / NOMINAL_RATE_HZ).collect()
}

/// Numbers in wide, even steps may be a counter or a clock. If the other stream's fall between them, it is a clock.
fn take_as_times_if_interleaved(depth: &mut Series, colour: &mut Series) {
    if depth.stamps_s.is_some() && colour.stamps_s.is_some() {
        return;
    }
    let (Some(own), Some(other)) = (lone_numbers(&depth.keys), lone_numbers(&colour.keys)) else { return };
    let is_wide = stamps::usual_step(&own).is_some_and(|step| step >= MIN_CLOCK_STEP);
    if !is_wide || share_numbers(&depth.keys, &colour.keys) || !overlap(&own, &other) {
        return;
    }
    let unit = stamps::unit_of(&own);
    depth.guessed_unit = Some(unit);
    depth.stamps_s = Some(own.iter().map(|value| value / unit.per_second).collect());
    colour.stamps_s = Some(other.iter().map(|value| value / unit.per_second).collect());
}

fn lone_numbers(keys: &[Vec<u128>]) -> Option<Vec<f64>> {
    keys.iter().map(|key| (key.len() == 1).then(|| key[0] as f64)).collect()
}

fn share_numbers(depth: &[Vec<u128>], colour: &[Vec<u128>]) -> bool {
    let own: BTreeSet<&Vec<u128>> = depth.iter().collect();
    2 * colour.iter().filter(|key| own.contains(key)).count() >= depth.len().min(colour.len())
}

/// Whether two streams' ascending times have a stretch in common.
pub fn overlap(depth_s: &[f64], colour_s: &[f64]) -> bool {
    let starts_before_end = |own: &[f64], other: &[f64]| {
        own.first().zip(other.last()).is_some_and(|(start, end)| *start <= end + MIN_CLOCK_OFFSET_S)
    };
    starts_before_end(depth_s, colour_s) && starts_before_end(colour_s, depth_s)
}

/// Returns how far colour's values are ahead of depth's, if they are by more than `tolerance` at both ends.
fn offset(depth: &[f64], colour: &[f64], tolerance: f64) -> Option<f64> {
    let at_start = colour.first()? - depth.first()?;
    let at_end = colour.last()? - depth.last()?;
    (at_start.min(at_end) > tolerance || at_start.max(at_end) < -tolerance).then_some(at_start)
}

/// As many images in both streams, with one stream later from first to last, suggests two clocks.
pub fn clock_offset_warning(depth_s: &[f64], colour_s: &[f64]) -> Option<String> {
    let tolerance_s = MIN_CLOCK_OFFSET_S.max(2.0 * stamps::usual_step(depth_s)?);
    let offset_s = offset(depth_s, colour_s, tolerance_s).filter(|_| depth_s.len() == colour_s.len())?;
    Some(format!(
        "there are as many colour images as depth images, but their times are {:.2} s apart, so they may be on \
         different clocks. They are paired by time. {REMEDY}",
        offset_s.abs()
    ))
}

/// Returns the position of the depth image that goes with each colour image.
fn by_number(depth: &[Vec<u128>], colour: &[Vec<u128>], remarks: &mut Remarks) -> Vec<Option<usize>> {
    let are_as_many = depth.len() == colour.len();
    let own = lone_numbers(depth).unwrap_or_default();
    let other = lone_numbers(colour).unwrap_or_default();
    let step = stamps::usual_step(&own).unwrap_or(1.0);
    let is_staggered = offset(&own, &other, 0.0).is_some();
    let in_order = !share_numbers(depth, colour) || (are_as_many && is_staggered);

    let is_doubtful = if in_order {
        // One counter may number both streams by turns.
        let alternate = own.len() == other.len() && own.iter().zip(&other).all(|(a, b)| (a - b).abs() < step);
        !(are_as_many && (depth.len() == 1 || (alternate && !own.is_empty())))
    } else {
        // A stream that dropped images and was numbered on has no gaps, and ends early.
        let has_no_gaps = |values: &[f64]| stamps::steps(values).iter().all(|own_step| *own_step == step);
        let ends_apart = own.last().zip(other.last()).is_some_and(|(a, b)| (a - b).abs() > step);
        has_no_gaps(&own) && has_no_gaps(&other) && (is_staggered || ends_apart)
    };
    if is_doubtful {
        remarks.warnings.push(format!(
            "depth and colour may be counted separately, so their pairing is a guess: {} and {} are paired {}. \
             {REMEDY}",
            describe("depth", depth),
            describe("colour", colour),
            if in_order { "in order" } else { "by number" },
        ));
    }
    if in_order {
        return (0..colour.len()).map(Some).collect();
    }
    let positions: HashMap<&Vec<u128>, usize> = depth.iter().zip(0..).collect();
    colour.iter().map(|key| positions.get(key).copied()).collect()
}

fn describe(stream: &str, keys: &[Vec<u128>]) -> String {
    match (keys.first().map(Vec::as_slice), keys.last().map(Vec::as_slice)) {
        (Some([first]), Some([last])) => format!("{} {stream} images numbered {first} to {last}", keys.len()),
        _ => format!("{} {stream} images", keys.len()),
    }
}
