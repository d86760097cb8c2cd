//! YAML, also in the dialect of OpenCV and RTAB-Map, as the same tree that JSON gives.

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};

use crate::source::bytes::Parsed;

/// A calibration is a few levels deep, and the tree is searched by recursion.
const MAX_LEVELS: usize = 32;

/// Reads the first document that holds anything. Tags such as `!!opencv-matrix` are ignored, aliases are not
/// followed, and every scalar stays text.
pub fn parse(text: &str) -> Parsed<Value> {
    // OpenCV starts with `%YAML:1.0`, which is not YAML, and may leave out the `---` that must follow a directive.
    let lines: Vec<&str> = text.lines().map(|line| if line.starts_with('%') { "" } else { line }).collect();
    let text = lines.join("\n").replace('\t', "    ").replace('\u{a0}', " ");
    let mut parser = Parser::new_from_str(&text);
    loop {
        match next(&mut parser)? {
            Event::StreamEnd => return Ok(Value::Null),
            start @ (Event::MappingStart(..) | Event::SequenceStart(..)) => {
                return node(&mut parser, start, 0);
            }
            _ => {}
        }
    }
}

fn next(parser: &mut Parser<std::str::Chars>) -> Parsed<Event> {
    let (event, _) = parser.next_token().map_err(|error| {
        format!("this is not valid YAML: {} on line {}", error.info(), error.marker().line())
    })?;
    Ok(event)
}

fn node(parser: &mut Parser<std::str::Chars>, start: Event, level: usize) -> Parsed<Value> {
    if level > MAX_LEVELS {
        return Err(format!("it is nested past the limit of {MAX_LEVELS} levels"));
    }
    match start {
        Event::Scalar(text, ..) => Ok(Value::String(text)),
        Event::SequenceStart(..) => Ok(Value::Array(children(parser, level)?)),
        Event::MappingStart(..) => {
            let mut children = children(parser, level)?.into_iter();
            let mut map = Map::new();
            while let (Some(key), Some(value)) = (children.next(), children.next()) {
                map.insert(key.as_str().unwrap_or_default().to_owned(), value);
            }
            Ok(Value::Object(map))
        }
        _ => Ok(Value::Null),
    }
}

fn children(parser: &mut Parser<std::str::Chars>, level: usize) -> Parsed<Vec<Value>> {
    let mut children = Vec::new();
    loop {
        match next(parser)? {
            Event::SequenceEnd | Event::MappingEnd | Event::StreamEnd => return Ok(children),
            start => children.push(node(parser, start, level + 1)?),
        }
    }
}
