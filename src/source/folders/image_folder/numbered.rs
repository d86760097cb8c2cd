//! A name as the numbers in it and the text between them.

#[derive(Clone, Debug, PartialEq)]
pub struct Numbered<'a> {
    /// These are the runs of digits.
    pub runs: Vec<&'a str>,
    /// This is the text before each run, and then that after the last. Names of one series have the same.
    pub gaps: Vec<&'a str>,
}

impl<'a> Numbered<'a> {
    pub fn new(text: &'a str) -> Self {
        let mut name = Self { runs: Vec::new(), gaps: Vec::new() };
        let mut rest = text;
        while let Some(start) = rest.find(|character: char| character.is_ascii_digit()) {
            let end = start + rest[start..].bytes().take_while(u8::is_ascii_digit).count();
            name.gaps.push(&rest[..start]);
            name.runs.push(&rest[start..end]);
            rest = &rest[end..];
        }
        name.gaps.push(rest);
        name
    }

    /// Leaves out the file's extension.
    pub fn of_file(name: &'a str) -> Self {
        Self::new(name.rsplit_once('.').map_or(name, |(stem, _)| stem))
    }

    pub fn value(&self, at: usize) -> u128 {
        self.runs[at].parse().unwrap_or(u128::MAX)
    }

    pub fn values(&self) -> Vec<u128> {
        (0..self.runs.len()).map(|at| self.value(at)).collect()
    }

    /// Adds the `.0` after run `at` that many languages leave out when they print a whole second.
    pub fn add_fraction(&mut self, at: usize) {
        self.runs.insert(at + 1, "0");
        self.gaps.insert(at + 1, ".");
    }

    /// Redwood's scans name an image by its number and its time in microseconds: `0000001-000000033516`.
    pub fn is_redwood(&self) -> bool {
        self.gaps == ["", "-", ""] && self.runs[0].len() == 7 && self.runs[1].len() == 12
    }
}

/// Returns the value of run `at` in each name.
pub fn column(names: &[Numbered], at: usize) -> Vec<f64> {
    names.iter().map(|name| name.value(at) as f64).collect()
}

/// Counts the different values that run `at` has.
pub fn count_values(names: &[Numbered], at: usize) -> usize {
    let mut values: Vec<u128> = names.iter().map(|name| name.value(at)).collect();
    values.sort_unstable();
    values.dedup();
    values.len()
}
