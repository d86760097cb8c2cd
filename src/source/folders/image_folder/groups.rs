//! Sorting a folder's images into groups whose names differ only in their numbers.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::numbered::{Numbered, count_values};
use crate::source::folders::folder::Entry;

/// A number after one of these words tells cameras apart.
const CAMERA_WORDS: [&str; 6] = ["cam", "camera", "sensor", "device", "dev", "kinect"];
/// Of the same images in several formats, these are preferred to the others, in this order.
const USUAL_EXTENSIONS: [&str; 3] = ["jpg", "jpeg", "png"];

#[derive(Clone)]
pub struct Member<'a> {
    pub entry: &'a Entry,
    pub name: Numbered<'a>,
}

/// All names in a group have the same number of runs, and a group is never empty.
pub type Group<'a> = Vec<Member<'a>>;

/// Returns the groups with the largest first. Of two as large, the one with the plainer names is first.
pub fn of<'a>(entries: &[&'a Entry]) -> Vec<Group<'a>> {
    let mut by_gaps: BTreeMap<Vec<&str>, Group> = BTreeMap::new();
    for &entry in entries {
        let name = Numbered::of_file(&entry.name);
        by_gaps.entry(name.gaps.clone()).or_default().push(Member { entry, name });
    }
    join_whole_seconds(&mut by_gaps);
    let mut groups: Vec<Group> = by_gaps.into_values().collect();
    groups.sort_by_key(|group| (Reverse(group.len()), group[0].entry.name.len()));
    if groups.first().is_some_and(|largest| groups.len() > largest.len()) {
        return vec![without_a_pattern(groups.concat())];
    }
    let groups = join_strays(groups).into_iter().flat_map(split_formats).flat_map(split_cameras);
    groups.collect()
}

/// `5.png` belongs with `4.9.png` and `5.1.png`.
fn join_whole_seconds<'a>(by_gaps: &mut BTreeMap<Vec<&'a str>, Group<'a>>) {
    let names: Vec<Numbered> = by_gaps.values().map(|group| group[0].name.clone()).collect();
    for name in names {
        for at in 0..name.runs.len() {
            let mut longer = name.clone();
            longer.add_fraction(at);
            let size_of = |gaps| by_gaps.get(gaps).map_or(0, Vec::len);
            if size_of(&longer.gaps) < size_of(&name.gaps) {
                continue;
            }
            for mut member in by_gaps.remove(&name.gaps).unwrap_or_default() {
                member.name.add_fraction(at);
                by_gaps.entry(longer.gaps.clone()).or_default().push(member);
            }
        }
    }
}

/// Where the letters vary too, as in `0007_f3a9c.png`, the first or the last number is the counter if it never
/// repeats. Otherwise the alphabet gives the order.
fn without_a_pattern(mut members: Group) -> Group {
    if members.iter().any(|member| !member.name.runs.is_empty()) {
        members.retain(|member| !member.name.runs.is_empty());
    }
    members.sort_by_key(|member| member.entry);
    let firsts: Vec<Numbered> = members.iter().map(|member| only_run(member.name.runs.first())).collect();
    let lasts: Vec<Numbered> = members.iter().map(|member| only_run(member.name.runs.last())).collect();
    let counters = [lasts, firsts].into_iter().filter(|names| !names[0].runs.is_empty());
    let counter = counters
        .filter(|names| count_values(names, 0) == names.len())
        .min_by_key(|names| names.iter().map(|name| name.value(0)).max());
    for (index, member) in members.iter_mut().enumerate() {
        member.name = counter.as_ref().map_or_else(|| only_run(None), |names| names[index].clone());
    }
    members
}

fn only_run<'a>(run: Option<&&'a str>) -> Numbered<'a> {
    Numbered::new(run.unwrap_or(&""))
}

/// A few names with other words, such as `key_7.png` among `frame_6.png` and `frame_8.png`, join the largest
/// group if their numbers are like its own and not in it. `copy of 7.png` does not.
fn join_strays(groups: Vec<Group>) -> Vec<Group> {
    let mut groups = groups.into_iter();
    let Some(largest) = groups.next() else { return Vec::new() };
    let mut taken: BTreeSet<Vec<u128>> = largest.iter().map(|member| member.name.values()).collect();
    let model = largest[0].name.clone();
    let is_alike = |name: &Numbered| {
        name.runs.len() == model.runs.len()
            && name.runs.iter().zip(&model.runs).all(|(own, other)| own.len().abs_diff(other.len()) <= 2)
    };
    let mut joined = vec![largest];
    for group in groups {
        let is_new = |member: &Member| is_alike(&member.name) && !taken.contains(&member.name.values());
        if 2 * group.len() <= joined[0].len() && group.iter().all(is_new) {
            taken.extend(group.iter().map(|member| member.name.values()));
            joined[0].extend(group);
        } else {
            joined.push(group);
        }
    }
    joined
}

/// Parts `7.png` from `7.npy`, but leaves a group whose format changes part-way.
fn split_formats(group: Group) -> Vec<Group> {
    let numbers: BTreeSet<Vec<u128>> = group.iter().map(|member| member.name.values()).collect();
    if numbers.len() == group.len() {
        return vec![group];
    }
    let mut groups = split_by(group, |member| {
        let extension = member.entry.name.rsplit('.').next().unwrap_or_default();
        let rank = USUAL_EXTENSIONS.iter().position(|usual| *usual == extension);
        (rank.unwrap_or(USUAL_EXTENSIONS.len()), extension)
    });
    // A few files in another format must not come before a whole series.
    let largest = groups.iter().map(Vec::len).max().unwrap_or(0);
    groups.sort_by_key(|group| 2 * group.len() < largest);
    groups
}

/// Parts `7_cam0.png` from `7_cam1.png`, and `7_0.png` from `7_1.png`.
fn split_cameras(group: Group) -> Vec<Group> {
    let names: Vec<Numbered> = group.iter().map(|member| member.name.clone()).collect();
    let counts: Vec<usize> = (0..names[0].runs.len()).map(|at| count_values(&names, at)).collect();
    let is_camera = |at: &usize| {
        let word = names[0].gaps[*at].trim_end_matches(['_', '-', ' ']);
        let is_labelled = CAMERA_WORDS.iter().any(|label| word.ends_with(label));
        let follows_the_counter = counts[..*at].iter().any(|count| 4 * count >= names.len() && *count > 4);
        let is_small = names[0].gaps[*at] != "." && names.iter().all(|name| name.runs[*at].len() == 1);
        let has_few_values = counts[*at] > 1 && counts.iter().any(|other| *other > counts[*at]);
        has_few_values && (is_labelled || (follows_the_counter && is_small && counts[*at] <= 4))
    };
    match (0..counts.len()).find(is_camera) {
        Some(at) => split_by(group, |member| member.name.value(at)),
        None => vec![group],
    }
}

fn split_by<'a, Key: Ord>(group: Group<'a>, key: impl Fn(&Member<'a>) -> Key) -> Vec<Group<'a>> {
    let mut groups: BTreeMap<Key, Group> = BTreeMap::new();
    for member in group {
        groups.entry(key(&member)).or_default().push(member);
    }
    groups.into_values().collect()
}
