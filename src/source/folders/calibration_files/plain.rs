//! A camera as bare numbers in a text file, with any separators, brackets and `#` comments.

use super::camera::{StatedCamera, intrinsics_from};
use crate::source::bytes::Parsed;
use crate::source::folders::lines::{data_lines, is_separator};

pub fn parse(text: &str) -> Parsed<StatedCamera> {
    let mut numbers = Vec::new();
    for line in data_lines(text) {
        let before_comment = line.text.split('#').next().unwrap_or_default();
        let words = before_comment.split(|character| is_separator(character) || "[]\"".contains(character));
        for word in words.filter(|word| !word.is_empty()) {
            let Ok(number) = word.parse() else {
                let shown: String = word.chars().take(40).collect();
                return Err(format!("{shown:?} on line {} is not a number", line.number));
            };
            numbers.push(number);
        }
    }
    Ok(StatedCamera { intrinsics: intrinsics_from([0, 0], &numbers)?, depth_units_per_metre: None })
}
