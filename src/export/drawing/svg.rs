//! SVG, in millimetres of paper, with a group for each layer.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use svg::node::element::{Description, Group, Image, Line, Polygon, Rectangle, Text, Title};
use svg::{Document, Node};

use super::paper::Paper;
use super::sheet::{Item, Layer};
use crate::finish::plan::Place;
use crate::images;

pub fn encode(paper: &Paper, out: &mut dyn Write) -> io::Result<()> {
    let [width, height] = paper.size_mm;
    let mut document = Document::new()
        .set("width", format!("{width}mm"))
        .set("height", format!("{height}mm"))
        .set("viewBox", (0.0, 0.0, width, height))
        .set("xmlns:xlink", "http://www.w3.org/1999/xlink")
        .set("font-family", "Helvetica, Arial, sans-serif")
        .add(Description::new().add(svg::node::Text::new("Depthloom")))
        .add(Title::new(paper.title.replace(char::is_control, " ")))
        .add(Rectangle::new().set("width", width).set("height", height).set("fill", "white"));
    for (underlay, shift) in &paper.underlays {
        let [left, bottom] = in_file(paper, &(underlay.least + shift));
        let [right, top] = in_file(paper, &(underlay.most + shift));
        let jpeg = images::encode_jpeg(&underlay.image, 88).map_err(io::Error::other)?;
        let address = format!("data:image/jpeg;base64,{}", BASE64_STANDARD.encode(jpeg));
        document.append(
            Image::new()
                .set("x", left)
                .set("y", top)
                .set("width", right - left)
                .set("height", bottom - top)
                .set("xlink:href", address),
        );
    }
    for (layer, name) in Layer::ALL {
        let [red, green, blue] = layer.colour();
        let colour = format!("#{red:02x}{green:02x}{blue:02x}");
        let mut group = Group::new()
            .set("id", name.to_lowercase())
            .set("fill", colour.as_str())
            .set("stroke", colour)
            .set("stroke-width", layer.pen_mm());
        if layer == Layer::InferredWalls {
            group.assign("stroke-dasharray", "2 1.2");
        }
        for (_, item) in paper.sheet.items.iter().filter(|(own, _)| *own == layer) {
            add_item(&mut group, item, paper);
        }
        document.append(group);
    }
    writeln!(out, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    svg::write(out, &document)
}

/// SVG counts y from the top.
fn in_file(paper: &Paper, at: &Place) -> [f64; 2] {
    let at = paper.on_paper(at);
    [at.x, paper.size_mm[1] - at.y].map(|millimetres| (millimetres * 1e3).round() / 1e3)
}

fn add_item(group: &mut Group, item: &Item, paper: &Paper) {
    match item {
        Item::Line(ends) => {
            let [[x1, y1], [x2, y2]] = ends.map(|end| in_file(paper, &end));
            group.append(Line::new().set("x1", x1).set("y1", y1).set("x2", x2).set("y2", y2));
        }
        Item::Area(corners) | Item::Outline(corners) => {
            let points: Vec<f64> = corners.iter().flat_map(|corner| in_file(paper, corner)).collect();
            let polygon = Polygon::new().set("points", points).set("stroke", "none");
            group.append(if matches!(item, Item::Outline(_)) {
                polygon.set("fill", "none")
            } else {
                polygon
            });
        }
        Item::Text { text, at, size_m, angle } => {
            let [x, y] = in_file(paper, at);
            let element = Text::new(text.as_str())
                .set("transform", format!("translate({x} {y}) rotate({:.2})", -angle.to_degrees()))
                .set("font-size", format!("{:.2}", size_m / paper.sheet.millimetre_m))
                .set("text-anchor", "middle")
                .set("stroke", "none");
            group.append(element);
        }
    }
}
