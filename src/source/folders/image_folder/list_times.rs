//! Making ascending seconds of the times in lists, whatever their unit and whatever has happened to them.

use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};

use super::layout::Remarks;
use super::numbered::Numbered;
use super::{name_times, pairing};
use crate::source::contents::NOMINAL_RATE_HZ;
use crate::source::folders::image_files::{ImageFile, ImageFiles};
use crate::source::folders::stamps::{self, SECONDS};

/// A rate that is worked out from rounded times is believed in this range.
const PLAUSIBLE_RATE_HZ: RangeInclusive<f64> = 1.0..=250.0;
/// Times that are usually closer than this are in a unit above seconds, such as a spreadsheet's days.
const MIN_USUAL_STEP: f64 = 1e-4;

/// One stream of a list. Its stamps are in the list's own unit until they are settled.
type Files = Vec<ImageFile>;

/// The images of a list with no times all have the stamp 0. If `are_paired`, each line named one of each stream.
pub fn settle(mut depth: Files, mut colour: Files, are_paired: bool, remarks: &mut Remarks) -> ImageFiles {
    let partners: HashMap<_, _> = if are_paired {
        depth.iter().zip(&colour).map(|(depth, colour)| (depth.path.clone(), colour.path.clone())).collect()
    } else {
        HashMap::new()
    };
    for files in [&mut depth, &mut colour] {
        let mut seen = HashSet::new();
        files.retain(|file| seen.insert((file.stamp_s.to_bits(), file.path.clone())));
        if is_shuffled(files) {
            files.sort_by(|a, b| a.stamp_s.total_cmp(&b.stamp_s));
        }
    }
    let mut files = ImageFiles::new(depth, colour, true);
    let share_a_clock = if is_coarse(&files.depth) {
        replace_coarse_times(&mut files, remarks)
    } else {
        mend_times(&mut files, remarks)
    };
    let offset_warning = pairing::clock_offset_warning(&values(&files.depth), &values(&files.colour));
    if are_paired && (!share_a_clock || offset_warning.is_some()) {
        let partner = |file: &ImageFile| {
            Some(ImageFile { stamp_s: file.stamp_s, path: partners.get(&file.path)?.clone() })
        };
        files.colour = files.depth.iter().filter_map(partner).collect();
    } else if share_a_clock {
        remarks.warnings.extend(offset_warning);
    } else if !files.colour.is_empty() {
        pair_without_times(&mut files, remarks);
    }
    files.colour.sort_by(|a, b| a.stamp_s.total_cmp(&b.stamp_s));
    files
}

fn values(files: &[ImageFile]) -> Vec<f64> {
    files.iter().map(|file| file.stamp_s).collect()
}

fn restamp(files: &mut [ImageFile], stamps_s: impl IntoIterator<Item = f64>) {
    for (file, stamp_s) in files.iter_mut().zip(stamps_s) {
        file.stamp_s = stamp_s;
    }
}

fn file_names(files: &[ImageFile]) -> Vec<String> {
    files
        .iter()
        .map(|file| file.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase())
        .collect()
}

/// Returns the numbers in each name, without those that all names have.
fn numbers_in_names(files: &[ImageFile]) -> Vec<Vec<u128>> {
    let all: Vec<Vec<u128>> = file_names(files).iter().map(|name| Numbered::of_file(name).values()).collect();
    let runs = all.iter().map(Vec::len).max().unwrap_or(0);
    let varying: Vec<usize> =
        (0..runs).filter(|&at| all.iter().any(|own| own.get(at) != all[0].get(at))).collect();
    all.iter().map(|own| varying.iter().filter_map(|&at| own.get(at).copied()).collect()).collect()
}

/// Tells lines that are merely out of order from a clock that started again. Sorting the first gives a steady
/// recording, while sorting the second would interleave two stretches, or put the later one first.
fn is_shuffled(files: &[ImageFile]) -> bool {
    let times = values(files);
    let descents = stamps::steps(&times).iter().filter(|step| **step < 0.0).count();
    if descents == 0 || numbers_in_names(files).is_sorted_by(|a, b| a < b) {
        return false;
    }
    let Some(usual) = stamps::usual_step(&times).filter(|_| 4 * descents < files.len()) else { return true };
    let mut order: Vec<usize> = (0..files.len()).collect();
    order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    let mut seams = order.array_windows().filter(|[before, after]| before + 1 != *after);
    seams.all(|&[before, after]| (0.6..4.0).contains(&((times[after] - times[before]) / usual)))
}

/// Whether so many times repeat that they cannot say when each image was taken.
fn is_coarse(files: &[ImageFile]) -> bool {
    let times = values(files);
    let repeats = stamps::steps(&times).iter().filter(|step| **step == 0.0).count();
    let is_absurd = times.iter().any(|time| time.abs() > 1e20);
    3 * repeats > files.len()
        || is_absurd
        || stamps::usual_step(&times).is_some_and(|step| step < MIN_USUAL_STEP)
}

/// Returns whether colour got times on the same clock.
fn replace_coarse_times(files: &mut ImageFiles, remarks: &mut Remarks) -> bool {
    let times = values(&files.depth);
    let cause = if times.iter().all(|time| *time == 0.0) {
        "the list has no usable times"
    } else {
        "the list's times are too coarse to tell the frames apart, as when a spreadsheet has rounded them"
    };
    if let Some(depth_s) = times_in_names(&files.depth) {
        remarks.notes.push(format!("{cause}, so those in the images' names are used"));
        let colour_s = times_in_names(&files.colour).filter(|colour_s| pairing::overlap(&depth_s, colour_s));
        restamp(&mut files.depth, depth_s);
        let Some(colour_s) = colour_s else { return false };
        restamp(&mut files.colour, colour_s);
        return true;
    }
    let rate_hz = rate_of_rounded(&times);
    files.has_times = rate_hz.is_some();
    let rate_hz = rate_hz.unwrap_or(NOMINAL_RATE_HZ);
    remarks.notes.push(format!("{cause}, so the frames are played in its order, {rate_hz:.0} a second"));
    restamp(&mut files.depth, (0..times.len()).map(|position| position as f64 / rate_hz));
    false
}

fn times_in_names(files: &[ImageFile]) -> Option<Vec<f64>> {
    let names = file_names(files);
    let names: Vec<Numbered> = names.iter().map(|name| Numbered::of_file(name)).collect();
    let stamps_s = name_times::read(&names)?.stamps_s;
    stamps_s.is_sorted_by(|a, b| a < b).then_some(stamps_s)
}

/// The frames at which a rounded time changes are known to be that far apart.
fn rate_of_rounded(times: &[f64]) -> Option<f64> {
    let mut changes = (1..times.len()).filter(|&index| times[index] != times[index - 1]);
    let first = changes.next()?;
    let last = changes.next_back()?;
    let per_second = stamps::unit_of(times).per_second;
    let rate_hz = (last - first) as f64 * per_second / (times[last] - times[first]);
    (times.is_sorted() && PLAUSIBLE_RATE_HZ.contains(&rate_hz)).then_some(rate_hz)
}

/// Returns whether colour's times are on the same clock.
fn mend_times(files: &mut ImageFiles, remarks: &mut Remarks) -> bool {
    let is_colour_coarse = is_coarse(&files.colour);
    convert_to_seconds(files, remarks);
    let depth_stretches = stretches(&values(&files.depth));
    let colour_stretches = stretches(&values(&files.colour));
    if depth_stretches.len() > 1 {
        remarks.notes.push(
            "the list's times go back, as when a clock starts again, so the frames are played in its order, with \
             times counted from the first"
                .into(),
        );
        join_stretches(files, &depth_stretches, &colour_stretches);
    }
    let has_repeats = stamps::steps(&values(&files.depth)).contains(&0.0);
    if has_repeats {
        remarks
            .notes
            .push("some of the list's times repeat, so those frames are spread out in its order".into());
    }
    for stream in [&mut files.depth, &mut files.colour] {
        let mut stamps_s = values(stream);
        stamps::spread_repeats(&mut stamps_s);
        restamp(stream, stamps_s);
    }
    if files.colour.is_empty() || is_colour_coarse || colour_stretches.len() != depth_stretches.len() {
        return false;
    }
    // With nothing in common, the lines' order is all there is to go by, and only if there are as many.
    pairing::overlap(&values(&files.depth), &values(&files.colour)) || files.depth.len() != files.colour.len()
}

fn convert_to_seconds(files: &mut ImageFiles, remarks: &mut Remarks) {
    let times = values(&files.depth);
    if are_frame_numbers(&times) {
        for file in files.depth.iter_mut().chain(&mut files.colour) {
            file.stamp_s = (file.stamp_s - times[0]) / NOMINAL_RATE_HZ;
        }
        files.has_times = false;
        return;
    }
    let unit = stamps::unit_of(&times);
    if unit != SECONDS {
        remarks.notes.push(format!("going by their size and steps, the list's times are in {}", unit.name));
    }
    // Colour may come far less often than depth, so its own steps say little about its unit.
    let colour_unit = stamps::unit_since_1970(&values(&files.colour)).unwrap_or(unit);
    for (stream, unit) in [(&mut files.depth, unit), (&mut files.colour, colour_unit)] {
        for file in stream {
            file.stamp_s /= unit.per_second;
        }
    }
}

/// ICL-NUIM lists frame numbers in place of times, and others list every second or tenth of those.
fn are_frame_numbers(times: &[f64]) -> bool {
    let Some(usual) = stamps::usual_step(times) else { return false };
    let is_a_stride = usual <= 15.0 && stamps::steps(times).iter().all(|step| step % usual == 0.0);
    stamps::are_whole(times) && stamps::unit_since_1970(times).is_none() && (usual < 8.0 || is_a_stride)
}

/// Splits times where they go back. Once they do, a leap forward is taken for the clock being set right again.
fn stretches(stamps_s: &[f64]) -> Vec<Range<usize>> {
    const MIN_LEAP_S: f64 = 10.0;
    let goes_back = !stamps_s.is_sorted();
    let mut stretches = Vec::new();
    let mut start = 0;
    for (index, step_s) in (1..).zip(stamps::steps(stamps_s)) {
        if goes_back && !(0.0..MIN_LEAP_S).contains(&step_s) {
            stretches.push(start..index);
            start = index;
        }
    }
    stretches.push(start..stamps_s.len());
    stretches
}

/// Moves each stretch to one frame after the one before, and colour's with depth's.
fn join_stretches(files: &mut ImageFiles, depth: &[Range<usize>], colour: &[Range<usize>]) {
    let usual_s = stamps::usual_step(&values(&files.depth)).filter(|step_s| *step_s <= 1.0);
    let mut next_s = 0.0;
    for (index, stretch) in depth.iter().enumerate() {
        let first_s = files.depth[stretch.start].stamp_s;
        let own_colour = colour.get(index).cloned().unwrap_or_default();
        for file in files.depth[stretch.clone()].iter_mut().chain(&mut files.colour[own_colour]) {
            file.stamp_s = file.stamp_s - first_s + next_s;
        }
        next_s = files.depth[stretch.end - 1].stamp_s + usual_s.unwrap_or(1.0 / NOMINAL_RATE_HZ);
    }
}

/// Gives each colour image the stamp of the depth image with the same numbers in its name, or on the same line.
fn pair_without_times(files: &mut ImageFiles, remarks: &mut Remarks) {
    let depth_s = values(&files.depth);
    let depth_count = depth_s.len();
    let colour_count = files.colour.len();
    let by_name: HashMap<Vec<u128>, f64> =
        numbers_in_names(&files.depth).into_iter().zip(depth_s.clone()).collect();
    let named_s: Vec<Option<f64>> =
        numbers_in_names(&files.colour).iter().map(|numbers| by_name.get(numbers).copied()).collect();
    let shared = named_s.iter().flatten().count();
    let share_names = by_name.len() == depth_count && 2 * shared >= depth_count.min(colour_count);

    if depth_count == colour_count {
        if !share_names || shared < depth_count {
            remarks.warnings.push(format!(
                "the times of depth and colour cannot be compared, so they are paired line by line. {}",
                pairing::REMEDY
            ));
        }
        restamp(&mut files.colour, depth_s);
    } else if share_names {
        let colour = std::mem::take(&mut files.colour).into_iter().zip(named_s);
        files.colour =
            colour.filter_map(|(file, stamp_s)| Some(ImageFile { stamp_s: stamp_s?, ..file })).collect();
    } else if depth_count > 0 {
        remarks.warnings.push(format!(
            "the times of the {depth_count} depth images and the {colour_count} colour images cannot be compared, \
             so colour is spread evenly over depth. {}",
            pairing::REMEDY
        ));
        restamp(&mut files.colour, (0..colour_count).map(|line| depth_s[line * depth_count / colour_count]));
    }
}
