//! The lines of lists and calibration files, however a spreadsheet or an editor saved them.

pub struct Line<'a> {
    /// The file's first line is number 1.
    pub number: usize,
    pub text: &'a str,
}

/// Returns the lines that hold data, trimmed. Blank lines and those that start with `#` are left out.
pub fn data_lines(text: &str) -> impl Iterator<Item = Line<'_>> {
    let lines = (1..).zip(text.lines()).map(|(number, text)| Line { number, text: text.trim() });
    lines.filter(|line| !line.text.chars().all(is_separator) && !line.text.starts_with('#'))
}

pub fn is_separator(character: char) -> bool {
    character.is_whitespace() || matches!(character, ',' | ';')
}

#[cfg(test)]
pub mod tests;
