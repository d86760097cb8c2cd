//! Finding the columns of a table of poses from the names in its header.

use super::numbers;
use crate::source::bytes::Parsed;
use crate::source::folders::stamps::{TimeUnit, UNITS};

const LENGTH_UNITS_M: [(&str, f64); 3] = [("m", 1.0), ("cm", 0.01), ("mm", 0.001)];

/// Where a table keeps each part of a pose.
pub struct Columns {
    /// These are the places of `tx ty tz qx qy qz qw`.
    pose: [usize; 7],
    stamp: Option<usize>,
    /// This column has the part of a time that is less than a second.
    nanoseconds: Option<usize>,
    pub time_unit: Option<TimeUnit>,
    length_unit_m: f64,
    count: usize,
    separator: Option<char>,
}

/// A column's name in lower case, as its words, and the unit that it ends in.
struct Name {
    words: Vec<String>,
    unit: String,
}

impl Name {
    fn new(cell: &str) -> Self {
        let words =
            cell.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
        let mut words: Vec<String> = words.map(str::to_lowercase).collect();
        let has_several = words.len() > 1;
        let is_unit = |word: &mut String| {
            has_several
                && (LENGTH_UNITS_M.iter().any(|unit| unit.0 == word)
                    || UNITS.iter().any(|unit| unit.symbol == word))
        };
        let unit = words.pop_if(is_unit).unwrap_or_default();
        Self { words, unit }
    }

    /// The place in `tx ty tz qx qy qz qw` of a name such as `x`, `pos_x`, `q_RS_w` or `pose.orientation.y`.
    fn part(&self) -> Option<usize> {
        let name = self.words.concat();
        if let Some(index) = ["q1", "q2", "q3", "q0"].iter().position(|numbered| *numbered == name) {
            return Some(3 + index);
        }
        let (axis, stem) =
            (0..).zip(['x', 'y', 'z', 'w']).find_map(|(axis, end)| Some((axis, name.strip_suffix(end)?)))?;
        let has = |parts: &[&str]| parts.iter().any(|part| stem.contains(part));
        if has(&["vel", "acc", "twist", "cov", "std"]) {
            None
        } else if stem.starts_with('q')
            || has(&["quat", "ori", "rot"])
            || ["r", "o"].contains(&stem)
            || name == "w"
        {
            Some(3 + axis)
        } else if ["", "t", "p"].contains(&stem) || has(&["pos", "trans", "loc"]) || self.words[0] == "p" {
            (axis < 3).then_some(axis)
        } else {
            None
        }
    }
}

impl Columns {
    /// Returns `None` unless the line names a position and a quaternion.
    pub fn named_in(line: &str) -> Option<Self> {
        let separator = [';', '\t', ',', '|'].into_iter().find(|separator| line.contains(*separator));
        let line = line.trim_start_matches(['#', '%', ' ']);
        let cells: Vec<&str> = match separator {
            Some(separator) => line.split(separator).collect(),
            None => line.split_whitespace().filter(|word| !word.starts_with(['[', '('])).collect(),
        };
        let mut names: Vec<Name> = cells.iter().map(|cell| Name::new(cell)).collect();
        // A comment may have words before the names, as in `# format: timestamp x y z`.
        if separator.is_none() {
            names.drain(..cells.iter().rposition(|cell| cell.ends_with(':')).map_or(0, |colon| colon + 1));
        }
        let mut places = [None; 7];
        for (column, name) in names.iter().enumerate() {
            let Some(mut part) = name.part() else { continue };
            // In `x y z w x y z`, the second x is the quaternion's.
            if part < 3 && places[part].is_some() && name.words.concat().len() == 1 {
                part += 3;
            }
            places[part].get_or_insert(column);
        }
        let pose: [usize; 7] = places.into_iter().collect::<Option<Vec<_>>>()?.try_into().ok()?;

        let find = |is_it: &dyn Fn(&str) -> bool| names.iter().position(|name| is_it(&name.words.concat()));
        let is_fraction = |name: &str| name.contains("nsec") || name.contains("nanosec");
        let fraction = find(&is_fraction);
        let whole = find(&|name| name.contains("stamp") && !is_fraction(name))
            .or_else(|| find(&|name| name.contains("time") && !is_fraction(name)))
            .or_else(|| find(&|name| ["t", "ts", "sec", "secs", "seconds"].contains(&name)));
        let stamp = whole.or(fraction).or_else(|| {
            find(&|name| {
                ["frame", "frameid", "framenumber", "framecount", "index", "idx", "id"].contains(&name)
            })
        });
        let length_unit = LENGTH_UNITS_M.iter().find(|unit| unit.0 == names[pose[0]].unit);
        Some(Self {
            pose,
            stamp,
            nanoseconds: whole.and(fraction),
            time_unit: stamp
                .and_then(|column| UNITS.into_iter().find(|unit| unit.symbol == names[column].unit)),
            length_unit_m: length_unit.map_or(1.0, |unit| unit.1),
            count: names.len(),
            separator,
        })
    }

    /// Returns a row's stamp if the table has them, and then its `tx ty tz qx qy qz qw`.
    pub fn numbers_in(&self, line: &str) -> Parsed<Vec<f64>> {
        let mut cells = numbers::cells(line);
        // Empty cells, and text with spaces in it, keep their places only when split as the header is.
        if cells.len() != self.count
            && let Some(separator) = self.separator.filter(|separator| line.contains(*separator))
        {
            cells = line.split(separator).collect();
        }
        let number = |column: usize| match cells.get(column) {
            Some(cell) => numbers::cell(cell),
            None => Err(format!(
                "it has {} columns, but the header has {}. Complete the row, or delete it",
                cells.len(),
                self.count
            )),
        };
        let mut numbers = Vec::new();
        if let Some(column) = self.stamp {
            let nanoseconds = self.nanoseconds.map_or(Ok(0.0), number)?;
            numbers.push(number(column)? + nanoseconds / 1e9);
        }
        for (part, &column) in self.pose.iter().enumerate() {
            numbers.push(number(column)? * if part < 3 { self.length_unit_m } else { 1.0 });
        }
        Ok(numbers)
    }
}
