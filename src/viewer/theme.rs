//! Colours, type and the icon.

use egui::{Color32, Context, CornerRadius, FontId, Frame, Margin, Stroke, TextStyle, Theme, Ui, vec2};

use crate::Grade;
use crate::render::COLOUR_MAP;

pub const ACCENT: Color32 = Color32::from_rgb(36, 104, 214);

pub fn rgb([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

/// The colour at `share` of the overlays' map, from 0 to 1.
pub fn mapped(share: f32) -> Color32 {
    let at = share.clamp(0.0, 0.9999) * (COLOUR_MAP.len() - 1) as f32;
    rgb(COLOUR_MAP[at as usize]).lerp_to_gamma(rgb(COLOUR_MAP[at as usize + 1]), at.fract())
}

/// A bright colour, darkened if it is to be read on a light ground.
pub fn legible(ui: &Ui, colour: Color32) -> Color32 {
    if ui.visuals().dark_mode { colour } else { colour.lerp_to_gamma(Color32::BLACK, 0.42) }
}

pub fn grade_colour(ui: &Ui, grade: Grade) -> Color32 {
    match grade {
        Grade::Good => legible(ui, Color32::from_rgb(80, 205, 150)),
        Grade::Poor => ui.visuals().warn_fg_color,
        Grade::Lost => ui.visuals().error_fg_color,
    }
}

/// For what floats over the model.
pub fn card(ui: &Ui) -> Frame {
    Frame::popup(ui.style()).inner_margin(Margin::same(4)).shadow(egui::Shadow::NONE)
}

pub fn icon() -> egui::IconData {
    eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).unwrap_or_default()
}

pub fn install(context: &Context) {
    // Panels, popups, controls, hovered controls, lines, weak text and text; then warnings and errors.
    let dark = [
        [27, 30, 36],
        [33, 37, 45],
        [48, 53, 64],
        [66, 73, 88],
        [55, 61, 73],
        [160, 168, 182],
        [226, 230, 237],
        [255, 190, 80],
        [255, 120, 120],
    ];
    let light = [
        [249, 250, 252],
        [255, 255, 255],
        [227, 231, 238],
        [206, 213, 225],
        [205, 211, 221],
        [84, 92, 106],
        [18, 22, 30],
        [150, 84, 0],
        [190, 30, 40],
    ];
    for (theme, colours) in [(Theme::Dark, dark), (Theme::Light, light)] {
        let [panel, popup, control, hovered, line, weak, text, warning, error] = colours.map(rgb);
        context.style_mut_of(theme, |style| {
            let spacing = &mut style.spacing;
            (spacing.button_padding, spacing.item_spacing, spacing.interact_size.y) =
                (vec2(9.0, 4.0), vec2(6.0, 6.0), 24.0);
            (spacing.window_margin, spacing.menu_margin) = (Margin::same(12), Margin::same(10));
            style.interaction.selectable_labels = false;
            for (kind, size) in [
                (TextStyle::Body, 13.5),
                (TextStyle::Button, 13.5),
                (TextStyle::Small, 11.0),
                (TextStyle::Heading, 19.0),
            ] {
                style.text_styles.insert(kind, FontId::proportional(size));
            }
            let visuals = &mut style.visuals;
            (visuals.panel_fill, visuals.window_fill, visuals.window_stroke.color) = (panel, popup, line);
            (visuals.weak_text_color, visuals.warn_fg_color, visuals.error_fg_color) =
                (Some(weak), warning, error);
            (visuals.selection.bg_fill, visuals.selection.stroke) =
                (ACCENT, Stroke::new(1.0, Color32::WHITE));
            (visuals.slider_trailing_fill, visuals.menu_corner_radius) = (true, CornerRadius::same(8));
            visuals.text_edit_bg_color = Some(control);
            let all = &mut visuals.widgets;
            all.noninteractive.bg_stroke.color = line;
            let fills = [
                (&mut all.noninteractive, panel),
                (&mut all.inactive, control),
                (&mut all.hovered, hovered),
                (&mut all.active, hovered),
                (&mut all.open, hovered),
            ];
            for (widget, fill) in fills {
                (widget.bg_fill, widget.weak_bg_fill, widget.fg_stroke.color, widget.corner_radius) =
                    (fill, fill, text, CornerRadius::same(5));
            }
        });
    }
}
