//! Tables of numbers whose columns have names, as the app wrote them or as a spreadsheet saved them again.

use crate::source::folders::lines::{data_lines, fields, number};

pub struct Table {
    columns: Vec<String>,
    rows: Vec<Vec<Option<f64>>>,
}

#[derive(Clone, Copy)]
pub struct Row<'a> {
    columns: &'a [String],
    cells: &'a [Option<f64>],
}

impl Table {
    /// The header is the line that has the last of the `usual` columns. Without one, those are taken.
    pub fn parse(text: &str, usual: &[&str]) -> Self {
        let text = text.to_lowercase();
        let is_header = |words: &Vec<&str>| usual.last().is_some_and(|last| words.contains(last));
        let header = text.lines().map(|line| fields(line.trim_start_matches('#'))).find(is_header);
        let columns: Vec<String> =
            header.as_deref().unwrap_or(usual).iter().map(|&name| name.into()).collect();
        let mut rows = Vec::new();
        for line in data_lines(&text) {
            let cells: Vec<Option<f64>> = fields(line.text).into_iter().map(number).collect();
            // A title or a header starts with a word.
            if cells.first().is_some_and(Option::is_some)
                || (!rows.is_empty() && cells.len() == columns.len())
            {
                rows.push(cells);
            }
        }
        Self { columns, rows }
    }

    pub fn has(&self, column: &str) -> bool {
        self.columns.iter().any(|name| name == column)
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows.iter().map(|cells| Row { columns: &self.columns, cells })
    }
}

impl Row<'_> {
    pub fn get(&self, column: &str) -> Option<f64> {
        *self.cells.get(self.columns.iter().position(|name| name == column)?)?
    }

    /// Returns `None` unless all of these cells are finite numbers.
    pub fn all<const N: usize>(&self, columns: [&str; N]) -> Option<[f64; N]> {
        let values: Option<Vec<f64>> = columns.into_iter().map(|column| self.get(column)).collect();
        values?.try_into().ok()
    }
}
