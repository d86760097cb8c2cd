//! The lines of lists and calibration files, however a spreadsheet or an editor saved them.

/// A cell with one of these looks like a comment, but its line is data that has gone wrong.
const SPREADSHEET_ERRORS: [&str; 6] = ["#VALUE!", "#REF!", "#NUM!", "#DIV/0!", "#NAME?", "#N/A"];

pub struct Line<'a> {
    /// The file's first line is number 1.
    pub number: usize,
    pub text: &'a str,
}

/// Returns the lines that hold data, trimmed. Blank lines and those that start with `#` are left out.
pub fn data_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let lines = (1..).zip(text.lines()).map(|(number, text)| Line { number, text: text.trim() });
    lines.filter(|line| is_data(line.text))
}

/// A spreadsheet may put any cell in quotes, an empty one or a comment too.
fn is_data(text: &str) -> bool {
    let rest = text.trim_start_matches(|character| is_separator(character) || character == '"');
    let is_error_cell = SPREADSHEET_ERRORS.iter().any(|error| rest.starts_with(error));
    !rest.is_empty() && (is_error_cell || !rest.starts_with('#'))
}

pub fn is_separator(character: char) -> bool {
    character == ',' || is_other_separator(character)
}

fn is_other_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ';' | '|')
}

/// Splits a line into its fields, without their quotes. A comma stays inside a number that is in quotes, or on a
/// line whose fields are parted by something else.
pub fn fields(line: &str) -> Vec<&str> {
    let mut fields = Vec::new();
    for (index, part) in line.split('"').enumerate() {
        let is_quoted = index % 2 == 1;
        if is_quoted && number(part).is_some() {
            fields.push(part.trim());
            continue;
        }
        let words = || part.split(is_other_separator);
        // Without semicolons or tabs, `525,525,320,240` is four numbers and not one with its thousands marked.
        let max_commas = if part.contains([';', '\t']) { usize::MAX } else { 1 };
        let is_one_field = |word: &str| {
            !word.contains(',') || (word.matches(',').count() <= max_commas && number(word).is_some())
        };
        let commas_are_in_numbers = part.contains(is_other_separator) && words().all(is_one_field);
        if commas_are_in_numbers {
            fields.extend(words());
        } else {
            fields.extend(part.split(is_separator));
        }
    }
    fields.retain(|field| !field.is_empty());
    fields
}

/// Reads a finite number with a decimal point or a decimal comma, and perhaps marks between its thousands.
pub fn number(text: &str) -> Option<f64> {
    // A spreadsheet keeps a number as text by putting an apostrophe before it, and may set a true minus sign.
    let text = text.trim().trim_matches('\'').replace('\u{2212}', "-");
    let plain = match text.split_once(',') {
        Some((whole, fraction)) if whole.ends_with(is_digit) && fraction.starts_with(is_digit) => {
            format!("{whole}.{fraction}")
        }
        _ => text.clone(),
    };
    let grouped =
        || ungrouped(&plain, '.').or_else(|| ungrouped(&text, '.')).or_else(|| ungrouped(&text, ','));
    let value = plain.parse().ok().or_else(grouped)?;
    f64::is_finite(value).then_some(value)
}

fn is_digit(character: char) -> bool {
    character.is_ascii_digit()
}

/// Reads a number such as `1,700,000.5`, whose decimal mark is `mark`.
fn ungrouped(text: &str, mark: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, "0"));
    let groups: Vec<&str> = whole.split(['.', ',', ' ', '\'', '\u{a0}', '\u{202f}']).collect();
    let (first, rest) = groups.split_first()?;
    let is_grouped = (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && rest.iter().all(|group| group.len() == 3 && group.chars().all(is_digit));
    if !is_grouped {
        return None;
    }
    format!("{}.{fraction}", groups.concat()).parse().ok()
}

#[cfg(test)]
pub mod tests;
