//! Reading a file of poses. Its layout is told from its header, or else from how many numbers its lines have.

use std::path::Path;

use super::columns::Columns;
use super::list::{Key, PoseList};
use super::{folder, numbers};
use crate::geometry::Pose;
use crate::source::bytes::Parsed;
use crate::source::folders::lines::{self, Line};
use crate::source::folders::stamps::{self, SECONDS, TimeUnit};
use crate::{Error, Result, files};

const LAYOUTS: &str = "Poses are read from lines of `timestamp tx ty tz qx qy qz qw`, a table whose header names \
                       those, rows of 12 or 16 numbers, an Open3D .log, or a folder with a matrix for each frame";

/// This is more than 13 hours at 100 Hz.
const MAX_LINES: usize = 5_000_000;
/// A logger may write a pose twice. If more rows than this share a stamp on average, the stamps have lost digits.
const MAX_ROWS_A_STAMP: usize = 2;

/// A row's stamp, if it has one, and its pose, unless it is marked as having none.
type Row = (Option<f64>, Option<Pose>);

/// Reads a file of poses, or a folder with one for each frame.
pub fn read(path: &Path) -> Result<PoseList> {
    let (rows, unit) = if path.is_dir() {
        (folder::read(path)?.into_iter().map(|(number, pose)| (Some(number), pose)).collect(), None)
    } else {
        parse(&files::read_text(path)?).map_err(|problem| Error::input(path, problem))?
    };
    let mut stated = stamps::sorted(&rows.iter().filter_map(|row| row.0).collect::<Vec<_>>());
    let stamped_rows = stated.len();
    stated.dedup();
    if stamped_rows > MAX_ROWS_A_STAMP * stated.len() {
        let problem = format!(
            "its {stamped_rows} poses have only {} different times or numbers, as when a spreadsheet has rounded \
             them. Write them in full; or, with one pose for each frame, remove them",
            stated.len()
        );
        return Err(Error::input(path, problem));
    }
    list_of(rows, unit).ok_or_else(|| Error::input(path, format!("it holds no poses. {LAYOUTS}")))
}

fn list_of(rows: Vec<Row>, stated_unit: Option<TimeUnit>) -> Option<PoseList> {
    let Some(stated) = rows.iter().map(|row| row.0).collect::<Option<Vec<f64>>>() else {
        let placed = rows.into_iter().enumerate().map(|(place, row)| (place as f64, row.1));
        return PoseList::new(placed.collect(), Key::Order);
    };
    let sorted = stamps::sorted(&stated);
    let unit = stated_unit.unwrap_or_else(|| stamps::unit_of(&sorted));
    let are_counts = stated_unit.is_none()
        && unit == SECONDS
        && stamps::are_whole(&sorted)
        && stamps::unit_since_1970(&sorted).is_none();
    let stamped = stated.into_iter().zip(rows).map(|(stamp, row)| (stamp / unit.per_second, row.1));
    PoseList::new(stamped.collect(), if are_counts { Key::Number } else { Key::Time })
}

/// Returns the rows, and the unit of their times if the header states it.
fn parse(text: &str) -> Parsed<(Vec<Row>, Option<TimeUnit>)> {
    if text.lines().nth(MAX_LINES).is_some() {
        return Err(format!(
            "it has more lines than the limit of {MAX_LINES}. Cut it to the recording's time"
        ));
    }
    let lines: Vec<Line> = lines::data_lines(text).skip_while(|line| !is_numeric(line.text)).collect();
    let Some(first) = lines.first() else { return Ok((Vec::new(), None)) };
    let columns = text.lines().take(first.number - 1).filter_map(Columns::named_in).last();
    let width = numbers::cells(first.text).len();
    if columns.is_none() && width <= 4 {
        return Ok((matrices(&lines)?, None));
    }
    let whole_lines: Vec<&str> = text.lines().collect();
    let mut rows = Vec::new();
    for line in &lines {
        let numbers = match &columns {
            // The line is not trimmed, since a tab at its start stands for an empty cell.
            Some(columns) => columns.numbers_in(whole_lines[line.number - 1]),
            None => numbers_in(line.text, width),
        };
        rows.push(numbers.and_then(|numbers| row_of(&numbers)).map_err(on_line(line))?);
    }
    Ok((rows, columns.and_then(|columns| columns.time_unit)))
}

fn on_line(line: &Line) -> impl Fn(String) -> String {
    let number = line.number;
    move |problem| format!("line {number}: {problem}")
}

/// Whether a line is data, and not a title or a header.
fn is_numeric(line: &str) -> bool {
    let cells = numbers::cells(line);
    let is_number =
        |cell: &&&str| numbers::cell(cell).is_ok() || cell.parse::<f64>().is_ok() || numbers::is_nan(cell);
    let count = cells.iter().filter(is_number).count();
    count >= 3 && 2 * count > cells.len()
}

fn numbers_in(line: &str, width: usize) -> Parsed<Vec<f64>> {
    let numbers: Vec<f64> = numbers::cells(line).into_iter().map(numbers::cell).collect::<Parsed<_>>()?;
    if numbers.len() != width {
        return Err(format!("it has {} numbers, not {width}. Complete the row, or delete it", numbers.len()));
    }
    Ok(numbers)
}

fn row_of(numbers: &[f64]) -> Parsed<Row> {
    match numbers.len() {
        7 | 12 | 16 => Ok((None, numbers::pose(numbers)?)),
        8 | 13 | 17 if numbers[0].is_finite() => Ok((Some(numbers[0]), numbers::pose(&numbers[1..])?)),
        8 | 13 | 17 => Err("its time is not a finite number. Correct it, or delete the row".into()),
        count => Err(format!("it has {count} numbers, and no header says which are the pose. {LAYOUTS}")),
    }
}

/// Reads matrices of four lines each. In an Open3D `.log`, a line of three numbers comes before each.
fn matrices(lines: &[Line]) -> Parsed<Vec<Row>> {
    let heading_lines = usize::from(numbers::cells(lines[0].text).len() == 3);
    let mut rows = Vec::new();
    for block in lines.chunks(heading_lines + 4) {
        let mut numbers = Vec::new();
        for line in &block[heading_lines..] {
            numbers.extend(numbers_in(line.text, 4).map_err(on_line(line))?);
        }
        let pose = if numbers.len() == 16 {
            numbers::pose(&numbers)
        } else {
            Err("the file ends in the middle of a matrix".into())
        };
        rows.push((None, pose.map_err(|problem| on_line(&block[0])(format!("{problem}. {LAYOUTS}")))?));
    }
    Ok(rows)
}
