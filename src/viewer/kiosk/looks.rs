//! The operator's words, logo and font. They are read before the window opens, so that a mistake is told at once.

use egui::{ColorImage, Context, FontData, FontFamily, FontId};

use crate::config::KioskSettings;
use crate::stand::texts::Texts;
use crate::{Error, Result, files, images};

/// Every graphics device takes a texture with sides of this many pixels.
const MAX_LOGO_SIDE: usize = 2048;
const MAX_FONT_BYTES: u64 = 128 << 20;

pub struct Looks {
    pub texts: Texts,
    pub logo: Option<ColorImage>,
    font: Option<Vec<u8>>,
    /// All the characters that the screen may show.
    letters: String,
}

impl Looks {
    pub fn read(settings: &KioskSettings) -> Result<Self> {
        let (texts, letters) = Texts::with_letters(settings)?;
        Ok(Self {
            texts,
            logo: if settings.logo.is_empty() { None } else { Some(read_logo(&settings.logo)?) },
            font: if settings.font.is_empty() { None } else { Some(read_font(&settings.font)?) },
            letters: letters + &settings.title,
        })
    }

    pub fn install_font(&mut self, context: &Context) {
        let Some(bytes) = self.font.take() else { return };
        let mut fonts = egui::FontDefinitions::default();
        fonts.font_data.insert("operator's".into(), FontData::from_owned(bytes).into());
        fonts.families.entry(FontFamily::Proportional).or_default().insert(0, "operator's".into());
        context.set_fonts(fonts);
    }

    /// A warning, if some letters would be drawn as boxes. It is given once, and needs a frame to be under way.
    pub fn take_font_warning(&mut self, context: &Context) -> Option<String> {
        let letters = std::mem::take(&mut self.letters);
        let is_drawn = |letter: char| {
            letter.is_ascii()
                || letter.is_whitespace()
                || context.fonts_mut(|fonts| fonts.has_glyph(&FontId::default(), letter))
        };
        let lacking = letters.chars().find(|&letter| !is_drawn(letter))?;
        Some(format!("the font has no \"{lacking}\". Name a .ttf or .otf file that has it in `kiosk.font`"))
    }
}

fn read_logo(name: &str) -> Result<ColorImage> {
    let image = images::read(name.as_ref(), images::decode_rgba)?;
    let [width, height] = image.size;
    let shrink = width.max(height).div_ceil(MAX_LOGO_SIDE);
    let image = image.stretched([width.div_ceil(shrink), height.div_ceil(shrink)]);
    Ok(ColorImage::from_rgba_unmultiplied(image.size, image.pixels.as_flattened()))
}

fn read_font(name: &str) -> Result<Vec<u8>> {
    let bytes = files::read(name.as_ref(), MAX_FONT_BYTES)?;
    if let Err(error) = skrifa::FontRef::from_index(&bytes, 0) {
        return Err(Error::input(name, format!("this is not a TrueType or OpenType font: {error}")));
    }
    Ok(bytes)
}
