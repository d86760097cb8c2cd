//! A camera in a text file of no particular format: bare numbers, `fx = 525` lines, or a table with a header.

use serde_json::{Map, Value};

use crate::source::bytes::Parsed;
use crate::source::folders::lines::{data_lines, fields, number};

/// InfiniTAM's `calib.txt` has two cameras, the pose between them and a model of disparity.
const INFINITAM_NUMBERS: usize = 26;

/// Returns the same tree that JSON would give. Numbers with no name are under the key `intrinsics`.
pub fn parse(text: &str) -> Parsed<Value> {
    let mut named: Vec<(String, Vec<f64>)> = Vec::new();
    let mut header: Vec<String> = Vec::new();
    for line in data_lines(text) {
        let before_comment = line.text.split('#').next().unwrap_or_default();
        let cleaned = before_comment.replace(['[', ']', '(', ')', '=', ':'], " ");
        let words = fields(cleaned.trim());
        let has_numbers = words.iter().any(|word| number(word).is_some());
        let is_among_numbers = named.last().is_some_and(|(_, numbers)| !numbers.is_empty());
        if !has_numbers {
            header = words.iter().map(|&word| word.to_owned()).collect();
            named.push((words.join(" "), Vec::new()));
        } else if let Some(row) = table_row(&std::mem::take(&mut header), &words) {
            named.extend(row);
            named.push((String::new(), Vec::new()));
        } else {
            // A word among a matrix's numbers is most likely a mistyped one.
            let is_mistyped = |word: &&&str| {
                number(word).is_none() && word.starts_with(|first: char| first.is_ascii_digit())
            };
            if let Some(word) =
                words.iter().find(is_mistyped).filter(|_| is_among_numbers || number(words[0]).is_some())
            {
                let shown: String = word.chars().take(40).collect();
                return Err(format!("{shown:?} on line {} is not a number", line.number));
            }
            add_words(&mut named, &words);
        }
    }
    tree(named)
}

fn table_row(header: &[String], words: &[&str]) -> Option<Vec<(String, Vec<f64>)>> {
    if header.len() != words.len() || !header.iter().any(|name| name.to_lowercase().ends_with("fx")) {
        return None;
    }
    Some(header.iter().zip(words).map(|(name, word)| (name.clone(), Vec::from_iter(number(word)))).collect())
}

/// Numbers belong to the words before them, on this line or an earlier one.
fn add_words(named: &mut Vec<(String, Vec<f64>)>, words: &[&str]) {
    for run in words.chunk_by(|a, b| number(a).is_some() == number(b).is_some()) {
        let numbers: Vec<f64> = run.iter().filter_map(|word| number(word)).collect();
        match named.last_mut() {
            _ if numbers.is_empty() => named.push((run.join(" "), Vec::new())),
            Some((_, own)) => own.extend(numbers),
            None => named.push((String::new(), numbers)),
        }
    }
}

fn tree(mut named: Vec<(String, Vec<f64>)>) -> Parsed<Value> {
    named.retain(|(_, numbers)| !numbers.is_empty());
    let mut map = Map::new();
    for (name, numbers) in &named {
        let value = if let [only] = numbers[..] { only.into() } else { numbers.clone().into() };
        // The first of two cameras with the same keys would be as much a guess as the second.
        if map.insert(name.clone(), value).is_some() && name.to_lowercase().ends_with("fx") {
            return Err("it has several cameras. Keep only the depth camera's lines".into());
        }
    }
    // Whatever stands above the longest run of numbers may be only a title.
    let longest = named.iter().map(|(_, numbers)| numbers).rev().max_by_key(|numbers| numbers.len());
    match longest.map(Vec::as_slice) {
        Some(numbers) if numbers.len() == INFINITAM_NUMBERS => {
            return Err(
                "this looks like InfiniTAM's calibration, whose images may hold disparity and not depth. It is read \
                 only under the name calib.txt, in the folder that you give"
                    .into(),
            );
        }
        // TUM's and ORB-SLAM's order is `fx fy cx cy k1 k2 p1 p2 k3`, in which no focal length is 0.
        Some(&[fx, fy, cx, cy, ref terms @ ..])
            if fy.abs() > 10.0
                && (4..=5).contains(&terms.len())
                && terms.iter().all(|term| term.abs() < 10.0) =>
        {
            map.insert("intrinsics".into(), vec![fx, fy, cx, cy].into());
            map.insert("distortion".into(), terms.into());
        }
        Some(numbers) if numbers.len() > 1 => {
            map.entry("intrinsics").or_insert_with(|| numbers.into());
        }
        _ => {}
    }
    Ok(Value::Object(map))
}
