//! 3MF, in millimetres with z up, with the colours or the texture of its Materials extension.

use std::collections::HashMap;
use std::io::{self, BufWriter, Cursor, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use super::axes::z_up;
use super::handout::Handout;
use crate::geometry::{Surface, Texture};
use crate::{Result, files, images};

const JPEG_QUALITY: u8 = 92;
const MILLIMETRES_PER_METRE: f32 = 1e3;

// The specification fixes these names.
const XML: &str = r#"<?xml version="1.0" encoding="UTF-8"?>"#;
const CORE: &str = "http://schemas.microsoft.com/3dmanufacturing/core/2015/02";
const MATERIALS: &str = "http://schemas.microsoft.com/3dmanufacturing/material/2015/02";
const RELATIONSHIP_TYPES: &str = "http://schemas.microsoft.com/3dmanufacturing/2013/01";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const MODEL_PART: &str = "3D/3dmodel.model";
const TEXTURE_PART: &str = "3D/Textures/texture.jpg";

pub fn write(path: &Path, handout: &Handout) -> Result<()> {
    let jpeg =
        handout.texture.map(|texture| images::encode_jpeg(&texture.atlas, JPEG_QUALITY)).transpose()?;
    files::write_atomically(path, |out| out.write_all(&package(handout, jpeg.as_deref())?))
}

fn package(handout: &Handout, jpeg: Option<&[u8]>) -> io::Result<Vec<u8>> {
    // With no time in it, the same model always gives the same file.
    let packed = SimpleFileOptions::default().last_modified_time(Default::default());
    let stored = packed.compression_method(CompressionMethod::Stored);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("[Content_Types].xml", stored)?;
    write!(
        zip,
        r#"{XML}<!-- Depthloom --><Types xmlns="{PACKAGE}/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
<Default Extension="jpg" ContentType="image/jpeg"/>
</Types>"#
    )?;
    zip.start_file("_rels/.rels", packed)?;
    write_relationship(MODEL_PART, "3dmodel", &mut zip)?;
    if let Some(jpeg) = jpeg {
        zip.start_file("3D/_rels/3dmodel.model.rels", packed)?;
        write_relationship(TEXTURE_PART, "3dtexture", &mut zip)?;
        zip.start_file(TEXTURE_PART, stored)?;
        zip.write_all(jpeg)?;
    }
    zip.start_file(MODEL_PART, packed)?;
    let mut model = BufWriter::new(&mut zip);
    write_model(handout, &mut model)?;
    model.flush()?;
    drop(model);
    Ok(zip.finish()?.into_inner())
}

fn write_relationship(part: &str, kind: &str, out: &mut dyn Write) -> io::Result<()> {
    write!(
        out,
        r#"{XML}<Relationships xmlns="{PACKAGE}/relationships">
<Relationship Id="rel0" Target="/{part}" Type="{RELATIONSHIP_TYPES}/{kind}"/>
</Relationships>"#
    )
}

/// The group of colours or of texture coordinates is resource 2. It has an entry for each point of the surface.
fn write_model(handout: &Handout, out: &mut dyn Write) -> io::Result<()> {
    // XML cannot hold control characters at all.
    let title = handout.title.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ");
    writeln!(out, r#"{XML}<model unit="millimeter" xmlns="{CORE}" xmlns:m="{MATERIALS}">"#)?;
    writeln!(out, r#"<metadata name="Title">{}</metadata>"#, html_escape::encode_text(&title))?;
    writeln!(out, r#"<metadata name="Application">Depthloom</metadata><resources>"#)?;
    match handout.texture {
        Some(texture) => write_coordinates(texture, out)?,
        None => write_colours(handout.surface, out)?,
    }
    writeln!(out, r#"<object id="3" type="model" pid="2" pindex="0"><mesh>"#)?;
    write_mesh(handout.surface, out)?;
    writeln!(out, r#"</mesh></object></resources><build><item objectid="3"/></build></model>"#)
}

fn write_coordinates(texture: &Texture, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<m:texture2d id="1" path="/{TEXTURE_PART}" contenttype="image/jpeg"/>"#)?;
    writeln!(out, r#"<m:texture2dgroup id="2" texid="1">"#)?;
    for [u, v] in &texture.coordinates {
        // 3MF counts v from the bottom of the image.
        writeln!(out, r#"<m:tex2coord u="{u:.6}" v="{:.6}"/>"#, 1.0 - v)?;
    }
    writeln!(out, "</m:texture2dgroup>")
}

fn write_colours(surface: &Surface, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, r#"<m:colorgroup id="2">"#)?;
    for point in &surface.points {
        let [red, green, blue] = point.colour();
        writeln!(out, r##"<m:color color="#{red:02X}{green:02X}{blue:02X}"/>"##)?;
    }
    writeln!(out, "</m:colorgroup>")
}

/// A textured surface repeats points along the edges of its charts. Here they are one again, or the shell would be open.
fn write_mesh(surface: &Surface, out: &mut dyn Write) -> io::Result<()> {
    let mut by_position = HashMap::new();
    let mut vertices = Vec::with_capacity(surface.points.len());
    writeln!(out, "<vertices>")?;
    for point in &surface.points {
        let next = by_position.len();
        let vertex = *by_position.entry(point.position.map(f32::to_bits)).or_insert(next);
        if vertex == next {
            let [x, y, z] = z_up(point.position).map(|metres| metres * MILLIMETRES_PER_METRE + 0.0);
            writeln!(out, r#"<vertex x="{x}" y="{y}" z="{z}"/>"#)?;
        }
        vertices.push(vertex);
    }
    writeln!(out, "</vertices><triangles>")?;
    for &[p1, p2, p3] in &surface.triangles {
        let [v1, v2, v3] = [p1, p2, p3].map(|point| vertices[point as usize]);
        if v1 != v2 && v2 != v3 && v3 != v1 {
            writeln!(
                out,
                r#"<triangle v1="{v1}" v2="{v2}" v3="{v3}" pid="2" p1="{p1}" p2="{p2}" p3="{p3}"/>"#
            )?;
        }
    }
    writeln!(out, "</triangles>")
}
