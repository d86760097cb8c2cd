//! Opening the window.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use egui::ViewportBuilder;

use super::dialogs::desktop_picker;
use super::kiosk::{self, Kiosk, Looks, Outside, Station};
use super::memory::Memory;
use super::theme;
use super::window::{Desktop, Viewer};
use crate::session::Origin;
use crate::source::live;
use crate::stand::pulse::{self, Handover, Report};
use crate::stand::{awake, sounds};
use crate::{Config, Source};

/// Opens the window on `source`, with the saved scan to `resume` if there is one, and returns when it is closed.
pub fn run(
    source: Option<PathBuf>,
    resume: Option<PathBuf>,
    config: Config,
    config_file: Option<PathBuf>,
) -> anyhow::Result<()> {
    let origin = match source {
        Some(name) => open_source(&name, &config)?,
        None if resume.is_some() && has_camera() => open_source(Path::new("camera"), &config)?,
        None => Origin { is_backdrop: true, ..open_source(Path::new("demo"), &config)? },
    };
    open_window(ViewportBuilder::default(), |creation| {
        let desktop = Desktop {
            config_file,
            memory_file: Memory::usual_file(),
            picker: Some(desktop_picker(creation)),
        };
        let mut viewer = Viewer::new(creation, origin, config, desktop)?;
        if let Some(scan) = resume {
            viewer.resume(scan);
        }
        Ok(viewer)
    })
}

/// Visitors scan `source` with the settings `visitors`. A camera need not be plugged in yet.
pub fn run_kiosk(
    source: Option<PathBuf>,
    mut visitors: Config,
    attract: Config,
    handover: Handover,
) -> anyhow::Result<()> {
    kiosk::return_freed_memory();
    pulse::end_with_supervisor()?;
    let settings = visitors.settings.kiosk.clone();
    let name = match source.or(handover.source.clone()) {
        Some(name) => name,
        None if has_camera() => "camera".into(),
        None if settings.portrait => "demo:portrait".into(),
        None => "demo".into(),
    };
    pulse::send(Report::Source(name.clone()));
    let visitors_origin = if live::is_live(&name) {
        // The camera may come later, but a build with no driver for it must say so now.
        live::driver_for(&name)?;
        visitors.set(["source.frames=0"])?;
        Origin::named(&name, None)
    } else {
        open_source(&name, &visitors)?
    };
    let attract_origin = open_source(settings.attract.as_ref(), &attract)?;
    let looks = Looks::read(&settings)?;
    let sounds = if settings.sounds { Some(sounds::start()?) } else { None };
    let outside = Outside { handover, sounds, report: Box::new(pulse::send) };
    let stations = [Station::new(visitors_origin, visitors), Station::new(attract_origin, attract)];
    open_window(ViewportBuilder::default().with_fullscreen(true), |creation| {
        awake::keep_awake()?;
        Kiosk::new(creation, stations, looks, outside)
    })
}

fn has_camera() -> bool {
    live::driver().is_ok_and(|driver| !driver.attached().is_empty())
}

/// A source is opened before the window, so that a mistake at the terminal is answered there, with a failing status.
fn open_source(name: &Path, config: &Config) -> anyhow::Result<Origin> {
    crate::gpu::choose_device(&config.settings.device.name)?;
    Ok(Origin::named(name, Some(Source::open(name, config)?)))
}

fn open_window<A: eframe::App + 'static>(
    viewport: ViewportBuilder,
    create: impl FnOnce(&eframe::CreationContext) -> anyhow::Result<A>,
) -> anyhow::Result<()> {
    let viewport = viewport
        .with_title("Depthloom")
        .with_app_id("depthloom")
        .with_icon(theme::icon())
        .with_inner_size([1280.0, 800.0])
        .with_min_inner_size([960.0, 540.0]);
    let options = eframe::NativeOptions { viewport, ..Default::default() };
    let outcome =
        eframe::run_native("depthloom", options, Box::new(|creation| Ok(Box::new(create(creation)?))));
    outcome.map_err(|error| {
        anyhow!(
            "cannot open a window: {error}. The viewer needs a display, and Vulkan or OpenGL (on Debian, \
             mesa-vulkan-drivers). `depthloom scan` needs neither"
        )
    })
}
