//! Colours, type and the icon.

use egui::{
    Color32, Context, CornerRadius, FontId, Margin, Stroke, Style, TextStyle, Theme, Ui, ViewportCommand,
    Visuals, vec2,
};

use crate::Grade;
use crate::render::COLOUR_MAP;
use crate::session::Moment;

/// The weight's scale starts at that of one view from about 2 m.
pub const LEAST_WEIGHT: f32 = 0.1;
pub const ACCENT: Color32 = Color32::from_rgb(36, 104, 214);
/// Loop closures have this colour in the 3D view and on the timeline.
pub const LOOP: Color32 = Color32::from_rgb(255, 90, 220);
/// The two paths have these colours in the 3D view and in its legend.
pub const PATH: Color32 = Color32::from_rgb(255, 170, 60);
pub const GIVEN_PATH: Color32 = Color32::from_rgb(70, 130, 255);

struct Palette {
    panel: Color32,
    popup: Color32,
    control: Color32,
    hovered_control: Color32,
    line: Color32,
    weak_text: Color32,
    text: Color32,
    warning: Color32,
    error: Color32,
}

const DARK: Palette = Palette {
    panel: Color32::from_rgb(27, 30, 36),
    popup: Color32::from_rgb(33, 37, 45),
    control: Color32::from_rgb(48, 53, 64),
    hovered_control: Color32::from_rgb(66, 73, 88),
    line: Color32::from_rgb(55, 61, 73),
    weak_text: Color32::from_rgb(160, 168, 182),
    text: Color32::from_rgb(226, 230, 237),
    warning: Color32::from_rgb(255, 190, 80),
    error: Color32::from_rgb(255, 120, 120),
};

const LIGHT: Palette = Palette {
    panel: Color32::from_rgb(249, 250, 252),
    popup: Color32::from_rgb(255, 255, 255),
    control: Color32::from_rgb(227, 231, 238),
    hovered_control: Color32::from_rgb(206, 213, 225),
    line: Color32::from_rgb(205, 211, 221),
    weak_text: Color32::from_rgb(84, 92, 106),
    text: Color32::from_rgb(18, 22, 30),
    warning: Color32::from_rgb(150, 84, 0),
    error: Color32::from_rgb(190, 30, 40),
};

pub fn rgb([red, green, blue]: [u8; 3]) -> Color32 {
    Color32::from_rgb(red, green, blue)
}

/// The colour that lies `share` of the way along the overlays' colour map, from 0 to 1.
pub fn mapped(share: f32) -> Color32 {
    let at = share.clamp(0.0, 0.9999) * (COLOUR_MAP.len() - 1) as f32;
    rgb(COLOUR_MAP[at as usize]).lerp_to_gamma(rgb(COLOUR_MAP[at as usize + 1]), at.fract())
}

/// Darkens a bright colour if it is to be read on a light background.
pub fn legible(ui: &Ui, colour: Color32) -> Color32 {
    if ui.visuals().dark_mode { colour } else { colour.lerp_to_gamma(Color32::BLACK, 0.42) }
}

pub fn tracking_colour(ui: &Ui, moment: &Moment) -> Color32 {
    match moment.grade {
        Grade::Good if moment.is_uncertain => legible(ui, Color32::from_rgb(110, 160, 255)),
        Grade::Good => legible(ui, Color32::from_rgb(80, 205, 150)),
        Grade::Poor => ui.visuals().warn_fg_color,
        Grade::Lost => ui.visuals().error_fg_color,
    }
}

pub fn icon() -> egui::IconData {
    eframe::icon_data::from_png_bytes(include_bytes!("../../assets/icon.png")).unwrap_or_default()
}

pub fn install(context: &Context) {
    for (theme, palette) in [(Theme::Dark, DARK), (Theme::Light, LIGHT)] {
        context.style_mut_of(theme, |style| {
            set_layout(style);
            set_visuals(&mut style.visuals, &palette);
        });
    }
}

/// Doubles everything on a 4K screen that the desktop does not scale. Returns false until the screen's size is known.
pub fn fit_to_screen(context: &Context) -> bool {
    const DENSE_POINTS: f32 = 2000.0;
    let Some(screen) = context.input(|input| input.viewport().monitor_size) else { return false };
    if screen.min_elem() >= DENSE_POINTS {
        // The command takes the points of this frame, which are still small.
        context.send_viewport_cmd(ViewportCommand::InnerSize(2.0 * context.content_rect().size()));
        context.set_zoom_factor(2.0 * context.zoom_factor());
    }
    true
}

fn set_layout(style: &mut Style) {
    style.spacing.button_padding = vec2(9.0, 4.0);
    style.spacing.item_spacing = vec2(6.0, 6.0);
    style.spacing.interact_size.y = 24.0;
    style.spacing.window_margin = Margin::same(12);
    style.spacing.menu_margin = Margin::same(10);
    style.interaction.selectable_labels = false;
    style.text_styles.insert(TextStyle::Body, FontId::proportional(13.5));
    style.text_styles.insert(TextStyle::Button, FontId::proportional(13.5));
    style.text_styles.insert(TextStyle::Small, FontId::proportional(11.0));
    style.text_styles.insert(TextStyle::Heading, FontId::proportional(19.0));
}

fn set_visuals(visuals: &mut Visuals, palette: &Palette) {
    visuals.panel_fill = palette.panel;
    visuals.window_fill = palette.popup;
    visuals.window_stroke.color = palette.line;
    visuals.weak_text_color = Some(palette.weak_text);
    visuals.warn_fg_color = palette.warning;
    visuals.error_fg_color = palette.error;
    visuals.selection.bg_fill = ACCENT;
    visuals.selection.stroke = Stroke::new(1.0, Color32::WHITE);
    visuals.slider_trailing_fill = true;
    visuals.menu_corner_radius = CornerRadius::same(8);
    visuals.text_edit_bg_color = Some(palette.control);

    let widgets = &mut visuals.widgets;
    widgets.noninteractive.bg_stroke.color = palette.line;
    let fills = [
        (&mut widgets.noninteractive, palette.panel),
        (&mut widgets.inactive, palette.control),
        (&mut widgets.hovered, palette.hovered_control),
        (&mut widgets.active, palette.hovered_control),
        (&mut widgets.open, palette.hovered_control),
    ];
    for (widget, fill) in fills {
        widget.bg_fill = fill;
        widget.weak_bg_fill = fill;
        widget.fg_stroke.color = palette.text;
        widget.corner_radius = CornerRadius::same(5);
    }
}
