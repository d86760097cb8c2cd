//! PDF, as one page with its font inside.
//!
//! Each character has a code of its own that maps back to Unicode, so text can be searched and copied even where the
//! font has no letter for it.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use epaint_default_fonts::UBUNTU_LIGHT;
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, TextRenderingMode, UnicodeCmap};
use pdf_writer::{Content, Filter, Finish, Name, Pdf, Rect, Ref, Str, TextStr};
use skrifa::prelude::{FontRef, GlyphId, LocationRef, MetadataProvider, Size};

use super::paper::Paper;
use super::sheet::{Item, Layer};
use crate::finish::plan::Place;
use crate::images;

const POINTS_PER_MM: f32 = 72.0 / 25.4;
/// A font's measures are in thousandths of its size.
const EM: f32 = 1000.0;
const FONT_NAME: Name = Name(b"Ubuntu-Light");
const FONT_RESOURCE: Name = Name(b"F");
const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
/// The font is light, so its letters are also stroked, by this share of their size.
const BOLDNESS: f32 = 0.025;

struct Letter {
    code: u16,
    glyph: Option<GlyphId>,
    width: f32,
}

fn letters(paper: &Paper) -> BTreeMap<char, Letter> {
    let Ok(font) = FontRef::new(UBUNTU_LIGHT) else { return BTreeMap::new() };
    let metrics = font.glyph_metrics(Size::new(EM), LocationRef::default());
    let mut used = BTreeSet::new();
    for (_, item) in &paper.sheet.items {
        if let Item::Text { text, .. } = item {
            used.extend(text.chars());
        }
    }
    let letter = |(code, character): (u16, char)| {
        let glyph = font.charmap().map(character);
        (
            character,
            Letter {
                code,
                glyph,
                width: metrics.advance_width(glyph.unwrap_or_default()).unwrap_or(EM / 2.0),
            },
        )
    };
    (1..u16::MAX).zip(used).map(letter).collect()
}

pub fn warnings(paper: &Paper) -> Vec<String> {
    let missing: String = letters(paper)
        .iter()
        .filter(|(_, letter)| letter.glyph.is_none())
        .map(|(character, _)| character)
        .take(12)
        .collect();
    if missing.is_empty() {
        return Vec::new();
    }
    vec![format!(
        "the PDF's font has Latin, Greek and Cyrillic letters, but not {missing}. Write the plan as .svg or .dxf to show them"
    )]
}

pub fn encode(paper: &Paper, out: &mut dyn Write) -> io::Result<()> {
    let mut pdf = Pdf::new();
    let mut next = Ref::new(1);
    let [information, catalogue, pages, page, contents] = [(); 5].map(|()| next.bump());
    pdf.document_info(information).producer(TextStr("Depthloom")).title(TextStr(paper.title));
    pdf.catalog(catalogue).pages(pages).viewer_preferences().pair(Name(b"PrintScaling"), Name(b"None"));
    pdf.pages(pages).kids([page]).count(1);
    let letters = letters(paper);
    let font = write_font(&mut pdf, &letters, &mut next);

    let mut content = Content::new();
    content.transform([POINTS_PER_MM, 0.0, 0.0, POINTS_PER_MM, 0.0, 0.0]);
    let mut pictures = Vec::new();
    for (underlay, shift) in &paper.underlays {
        let name = format!("P{}", pictures.len());
        let picture = next.bump();
        let jpeg = images::encode_jpeg(&underlay.image, 88).map_err(io::Error::other)?;
        let mut image = pdf.image_xobject(picture, &jpeg);
        image.filter(Filter::DctDecode);
        image
            .width(underlay.image.size[0] as i32)
            .height(underlay.image.size[1] as i32)
            .bits_per_component(8);
        image.color_space().device_rgb();
        let [[left, bottom], [right, top]] =
            [underlay.least, underlay.most].map(|corner| in_file(paper, &(corner + shift)));
        content.save_state().transform([right - left, 0.0, 0.0, top - bottom, left, bottom]);
        content.x_object(Name(name.as_bytes())).restore_state();
        pictures.push((name, picture));
    }
    for (layer, item) in &paper.sheet.items {
        draw(&mut content, *layer, item, paper, &letters);
    }
    pdf.stream(contents, &content.finish());

    let [width, height] = paper.size_mm.map(|side_mm| side_mm as f32 * POINTS_PER_MM);
    let mut page = pdf.page(page);
    page.parent(pages).media_box(Rect::new(0.0, 0.0, width, height)).contents(contents);
    let mut resources = page.resources();
    resources.fonts().pair(FONT_RESOURCE, font);
    resources.x_objects().pairs(pictures.iter().map(|(name, picture)| (Name(name.as_bytes()), *picture)));
    resources.finish();
    page.finish();
    out.write_all(&pdf.finish())
}

fn in_file(paper: &Paper, at: &Place) -> [f32; 2] {
    paper.on_paper(at).cast().into()
}

fn draw(content: &mut Content, layer: Layer, item: &Item, paper: &Paper, letters: &BTreeMap<char, Letter>) {
    let [red, green, blue] = layer.colour().map(|level| f32::from(level) / 255.0);
    content.save_state().set_stroke_rgb(red, green, blue).set_fill_rgb(red, green, blue);
    match item {
        Item::Line(ends) => {
            let [[x1, y1], [x2, y2]] = ends.map(|end| in_file(paper, &end));
            if layer == Layer::InferredWalls {
                content.set_dash_pattern([2.0, 1.2], 0.0);
            }
            content.set_line_width(layer.pen_mm() as f32).move_to(x1, y1).line_to(x2, y2).stroke();
        }
        Item::Area(corners) => {
            for (index, [x, y]) in corners.iter().map(|corner| in_file(paper, corner)).enumerate() {
                if index == 0 {
                    content.move_to(x, y);
                } else {
                    content.line_to(x, y);
                }
            }
            content.fill_nonzero();
        }
        Item::Outline(_) => {}
        Item::Text { text, at, size_m, angle } => {
            let own = || text.chars().filter_map(|character| letters.get(&character));
            let size = (size_m / paper.sheet.millimetre_m) as f32;
            let half = size * own().map(|letter| letter.width).sum::<f32>() / EM / 2.0;
            let (sine, cosine) = (*angle as f32).sin_cos();
            let [x, y] = in_file(paper, at);
            let codes: Vec<u8> = own().flat_map(|letter| letter.code.to_be_bytes()).collect();
            content.set_line_width(BOLDNESS * size).begin_text().set_font(FONT_RESOURCE, size);
            content.set_text_rendering_mode(TextRenderingMode::FillStroke);
            content.set_text_matrix([cosine, sine, -sine, cosine, x - half * cosine, y - half * sine]);
            content.show(Str(&codes)).end_text();
        }
    }
    content.restore_state();
}

fn write_font(pdf: &mut Pdf, letters: &BTreeMap<char, Letter>, next: &mut Ref) -> Ref {
    let [font, descendant, descriptor, file, glyphs, unicode] = [(); 6].map(|()| next.bump());
    pdf.type0_font(font)
        .base_font(FONT_NAME)
        .encoding_predefined(Name(b"Identity-H"))
        .descendant_font(descendant)
        .to_unicode(unicode);
    let mut by_code = pdf.cid_font(descendant);
    by_code
        .subtype(CidFontType::Type2)
        .base_font(FONT_NAME)
        .system_info(IDENTITY)
        .font_descriptor(descriptor);
    by_code
        .cid_to_gid_map_stream(glyphs)
        .widths()
        .consecutive(1, letters.values().map(|letter| letter.width));
    by_code.finish();
    pdf.font_descriptor(descriptor)
        .name(FONT_NAME)
        .flags(FontFlags::SYMBOLIC)
        .bbox(Rect::new(-0.2 * EM, -0.2 * EM, 1.5 * EM, EM))
        .italic_angle(0.0)
        .ascent(0.93 * EM)
        .descent(-0.19 * EM)
        .cap_height(0.69 * EM)
        .stem_v(0.06 * EM)
        .font_file2(file);
    pdf.stream(file, UBUNTU_LIGHT).pair(Name(b"Length1"), UBUNTU_LIGHT.len() as i32);

    let numbers = [0]
        .into_iter()
        .chain(letters.values().map(|letter| letter.glyph.unwrap_or_default().to_u32() as u16));
    pdf.stream(glyphs, &numbers.flat_map(u16::to_be_bytes).collect::<Vec<u8>>());
    let mut map = UnicodeCmap::new(Name(b"Letters"), IDENTITY);
    for (&character, letter) in letters {
        map.pair(letter.code, character);
    }
    pdf.cmap(unicode, &map.finish());
    font
}
