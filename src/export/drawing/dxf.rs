//! DXF at full size, in metres or inches, with each kind of thing on its own layer.

use std::io::{self, Write};

use dxf::entities::{Entity, EntityType, Line, LwPolyline, Solid, Text};
use dxf::enums::{AcadVersion, DrawingUnits, HorizontalTextJustification, UnitFormat};
use dxf::tables::{self, LineType};
use dxf::{Color, Drawing, LwPolylineVertex, Point};

use super::paper::Paper;
use super::sheet::{Item, Layer};
use crate::finish::plan::Place;
use crate::geometry::{INCH_M, Units};

/// DXF gives a text's size as the height of its capitals, which is about this share of a font's size.
const CAPITAL_SHARE: f64 = 0.7;
/// The crate's default transparency is no valid one. This is an alpha of 255.
const OPAQUE: i32 = 0x0200_00ff;
const DASHED: &str = "DASHED";
/// The walls' areas have a layer of their own, so that the layer of walls has only the measured faces.
const FILL_LAYER: &str = "WALL_FILL";

pub fn encode(paper: &Paper, units: Units, mut out: &mut dyn Write) -> io::Result<()> {
    let mut drawing = Drawing::new();
    // From this version on, text is UTF-8.
    drawing.header.version = AcadVersion::R2007;
    drawing.header.project_name = "Depthloom".into();
    let unit_m = if units == Units::Metric { 1.0 } else { INCH_M };
    if units == Units::Metric {
        drawing.header.default_drawing_units = dxf::enums::Units::Meters;
        drawing.header.drawing_units = DrawingUnits::Metric;
    } else {
        drawing.header.default_drawing_units = dxf::enums::Units::Inches;
        drawing.header.unit_format = UnitFormat::Architectural;
    }
    let dash = 2.0 * paper.sheet.millimetre_m / unit_m;
    drawing.add_line_type(LineType {
        name: DASHED.into(),
        element_count: 2,
        total_pattern_length: 1.6 * dash,
        dash_dot_space_lengths: vec![dash, -0.6 * dash],
        complex_line_type_element_types: vec![0, 0],
        ..LineType::default()
    });
    for (layer, name) in Layer::ALL {
        // These are the numbers of AutoCAD's own colours.
        let colour = match layer {
            Layer::InferredWalls => 1,
            Layer::Doors => 30,
            Layer::Windows => 5,
            Layer::Dimensions => 8,
            Layer::Rooms | Layer::Walls | Layer::Notes => 7,
        };
        let mut entry =
            tables::Layer { name: name.into(), color: Color::from_index(colour), ..Default::default() };
        if layer == Layer::InferredWalls {
            entry.line_type_name = DASHED.into();
        }
        drawing.add_layer(entry);
    }
    drawing.add_layer(tables::Layer {
        name: FILL_LAYER.into(),
        color: Color::from_index(8),
        ..Default::default()
    });

    for (layer, item) in &paper.sheet.items {
        let mut entity = Entity::new(entity_of(item, unit_m));
        let is_fill = *layer == Layer::Walls && matches!(item, Item::Area(_));
        let name = Layer::ALL.iter().find(|(own, _)| own == layer).map_or("0", |(_, name)| name);
        entity.common.layer = if is_fill { FILL_LAYER } else { name }.into();
        entity.common.transparency = OPAQUE;
        drawing.add_entity(entity);
    }
    writeln!(out, "999\r\nDepthloom\r")?;
    drawing.save(&mut out).map_err(io::Error::other)
}

fn entity_of(item: &Item, unit_m: f64) -> EntityType {
    let point = |at: &Place| Point::new(at.x / unit_m, at.y / unit_m, 0.0);
    match item {
        Item::Line([from, to]) => EntityType::Line(Line::new(point(from), point(to))),
        // A solid's corners go in a Z, not round it.
        Item::Area(corners) => {
            let [first, second, third, fourth] =
                [0, 1, 3, 2].map(|index| point(&corners[index % corners.len()]));
            EntityType::Solid(Solid::new(first, second, third, fourth))
        }
        Item::Outline(corners) => {
            let vertex =
                |at: &Place| LwPolylineVertex { x: at.x / unit_m, y: at.y / unit_m, ..Default::default() };
            let mut outline =
                LwPolyline { vertices: corners.iter().map(vertex).collect(), ..Default::default() };
            outline.set_is_closed(true);
            EntityType::LwPolyline(outline)
        }
        Item::Text { text, at, size_m, angle } => EntityType::Text(Text {
            value: as_text(text),
            location: point(at),
            second_alignment_point: point(at),
            horizontal_text_justification: HorizontalTextJustification::Center,
            text_height: CAPITAL_SHARE * size_m / unit_m,
            rotation: angle.to_degrees(),
            ..Default::default()
        }),
    }
}

/// CAD programs read `%%`, `%<` and `\U+` as commands. A space of no width between the characters stops that.
fn as_text(text: &str) -> String {
    let mut plain = String::new();
    for (character, next) in text.chars().zip(text.chars().skip(1).chain([' '])) {
        plain.push(character);
        if matches!((character, next), ('%', '%' | '<') | ('\\', 'U' | 'u' | 'M')) {
            plain.push('\u{200b}');
        }
    }
    plain
}
