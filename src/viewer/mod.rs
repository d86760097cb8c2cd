//! The window. It draws the pipeline's latest snapshot and sends it commands; one file a panel.

mod camera_controls;
mod display;
mod finish_panel;
mod inputs;
mod marks;
mod messages;
mod model_view;
mod orbit;
mod overlays;
mod path_dialog;
mod raycast_view;
mod renderer;
mod safety;
mod status;
mod surf_panel;
#[cfg(test)]
mod tests;
mod toolbar;
mod way_back;

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use egui::{CentralPanel, CollapsingHeader, Panel, ScrollArea, Ui, vec2};

use crate::pipeline::{Command, Pipeline, Shown, Snapshot};
use crate::{Config, Source};
use display::{Display, MainView};

/// Opens the window on `source`, with the saved scan to `resume` if there is one, and returns when it is closed.
pub fn run(source: &Path, resume: Option<PathBuf>, config: &Config) -> anyhow::Result<()> {
    // Before the window, so that a mistake at the terminal is answered there, with a failing status.
    crate::gpu::choose_device(&config.settings.device.name)?;
    let title = format!("Depthloom: {}", source.display());
    let source = Source::open(source, config)?;
    let viewport =
        egui::ViewportBuilder::default().with_inner_size([1280.0, 800.0]).with_min_inner_size([860.0, 480.0]);
    let options = eframe::NativeOptions { viewport: viewport.with_title(title), ..Default::default() };
    let create = |context: &eframe::CreationContext| -> Result<Box<dyn eframe::App>, _> {
        let mut viewer = Viewer::new(context, |_| Ok(source), config)?;
        viewer.commands.extend(resume.map(Command::Resume));
        viewer.send_commands();
        Ok(Box::new(viewer))
    };
    eframe::run_native("depthloom", options, Box::new(create)).map_err(|error| {
        anyhow!(
            "cannot open a window: {error}. The viewer needs a display, and Vulkan or OpenGL (on Debian, \
             mesa-vulkan-drivers). `depthloom scan` needs neither"
        )
    })
}

struct Viewer {
    pipeline: Pipeline,
    snapshot: Snapshot,
    /// What the scanner was last told is on screen.
    shown: Shown,
    renderer: renderer::Renderer,
    display: Display,
    toolbar: toolbar::Toolbar,
    messages: messages::Messages,
    raycast: raycast_view::RaycastView,
    model: model_view::ModelView,
    finish: finish_panel::FinishPanel,
    quitting: safety::Quitting,
    /// To be sent at the end of this frame.
    commands: Vec<Command>,
    inputs: inputs::Inputs,
    surf: surf_panel::SurfPanel,
    way_back: way_back::WayBack,
}

impl Viewer {
    fn new(
        context: &eframe::CreationContext,
        open: impl FnOnce(&Config) -> crate::Result<Source> + Send + 'static,
        config: &Config,
    ) -> anyhow::Result<Self> {
        let state = context.wgpu_render_state.clone().ok_or_else(|| anyhow!("wgpu is not available"))?;
        let egui = context.egui_ctx.clone();
        egui.set_theme(egui::Theme::Dark);
        egui.all_styles_mut(|style| style.visuals.weak_text_alpha = 0.85);
        egui.all_styles_mut(|style| {
            (style.spacing.button_padding, style.spacing.item_spacing) = (vec2(9.0, 4.0), vec2(8.0, 6.0))
        });
        Ok(Self {
            pipeline: Pipeline::start(open, config.clone(), move || egui.request_repaint())?,
            snapshot: Snapshot::default(),
            shown: Shown::default(),
            renderer: renderer::Renderer::new(state),
            display: Display::new(&config.settings),
            toolbar: toolbar::Toolbar::default(),
            messages: messages::Messages::default(),
            raycast: raycast_view::RaycastView::default(),
            model: model_view::ModelView::default(),
            finish: finish_panel::FinishPanel::default(),
            quitting: safety::Quitting::default(),
            commands: Vec::new(),
            surf: surf_panel::SurfPanel::new(&config.settings.features),
            way_back: way_back::WayBack::new(&config.settings.sensor),
            inputs: inputs::Inputs::new(&config.settings.sensor),
        })
    }

    fn model_view(&mut self, ui: &mut Ui, which: MainView, size: egui::Vec2, shown: &mut Shown) {
        let (scan, look) = (&self.snapshot.scan, self.display.look(&self.snapshot.scan));
        match which {
            MainView::Raycast => {
                shown.raycast = true;
                self.raycast.show(ui, size, &self.renderer, scan, &look);
            }
            MainView::Cloud | MainView::Mesh => {
                shown.surface = true;
                self.commands.extend(self.model.show(
                    ui,
                    (which, size),
                    &self.renderer,
                    scan,
                    &look,
                    &self.finish,
                ));
            }
        }
    }

    fn send_commands(&mut self) {
        if !self.commands.drain(..).all(|command| self.pipeline.send(command)) {
            self.messages.scanner_is_busy();
        }
    }

    fn side_panel(&mut self, ui: &mut Ui, shown: &mut Shown) {
        self.display.controls(ui, &self.snapshot.scan);
        shown.overlay = self.display.overlays.chosen.unwrap_or_default();
        self.finish.min_weight = self.display.overlays.min_weight;
        ui.checkbox(&mut self.surf.is_open, "SURF features")
            .on_hover_text("Keypoints, their matches, and landmarks in the 3D view");
        ui.separator();
        self.snapshot.camera.iter().for_each(|camera| camera_controls::show(ui, camera));
        CollapsingHeader::new("Finish")
            .show_unindented(ui, |ui| self.commands.extend(self.finish.show(ui, &self.snapshot.scan)));
        let other = self.display.main_view.other();
        CollapsingHeader::new(format!("{} preview", other.name()))
            .id_salt("preview")
            .default_open(true)
            .show_unindented(ui, |ui| {
                self.model_view(ui, other, ui.available_width() * vec2(1.0, 0.75), shown);
            });
        self.inputs.show(ui, self.snapshot.scan.input.as_ref());
    }
}

impl eframe::App for Viewer {
    fn ui(&mut self, ui: &mut Ui, _frame: &mut eframe::Frame) {
        self.snapshot = self.pipeline.latest();
        let mut shown = Shown::default();
        Panel::top("toolbar").show(ui, |ui| {
            self.commands.extend(self.toolbar.show(ui, &self.snapshot, &mut self.display.main_view));
        });
        self.commands.extend(safety::offer_recovery(ui, &self.snapshot));
        self.commands.extend(self.quitting.show(ui, &self.snapshot));
        Panel::bottom("status").show(ui, |ui| status::show(ui, &self.snapshot));
        self.messages.show(ui, &self.snapshot);
        Panel::right("side").default_size(320.0).size_range(260.0..=640.0).show(ui, |ui| {
            ScrollArea::vertical().show(ui, |ui| self.side_panel(ui, &mut shown));
        });
        if self.surf.is_open {
            shown.features = Some(self.surf.options);
            let panel = Panel::bottom("surf")
                .resizable(true)
                .default_size(0.5 * ui.available_height())
                .min_size(160.0);
            panel.show(ui, |ui| self.surf.show(ui, self.snapshot.scan.features.as_ref()));
        }
        self.way_back.show(ui, ui.available_rect_before_wrap(), &self.snapshot.scan);
        let is_preview = self.snapshot.camera.is_some() && self.snapshot.scan.frames == 0;
        CentralPanel::no_frame().show(ui, |ui| {
            if is_preview {
                ui.add_space((ui.available_height() - 0.375 * ui.available_width()).max(0.0) / 2.0);
                self.inputs.pictures(ui, self.snapshot.scan.input.as_ref());
            } else {
                self.model_view(ui, self.display.main_view, ui.available_size(), &mut shown);
            }
        });
        shown.pointer = self.model.pointer.take().or(self.raycast.pointer.take());
        self.send_commands();
        if shown != self.shown && self.pipeline.send(Command::Show(shown)) {
            self.shown = shown;
        }
    }
}
