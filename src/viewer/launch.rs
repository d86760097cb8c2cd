//! Opening the window.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use egui::ViewportBuilder;

use super::kiosk::Kiosk;
use super::{Files, Memory, Viewer, theme};
use crate::session::{Command, Origin};
use crate::{Config, Source};

fn open_window<A: eframe::App + 'static>(
    viewport: ViewportBuilder,
    create: impl FnOnce(&eframe::CreationContext) -> anyhow::Result<A>,
) -> anyhow::Result<()> {
    let viewport = viewport.with_title("Depthloom").with_app_id("depthloom").with_icon(theme::icon());
    let options = eframe::NativeOptions {
        viewport: viewport.with_inner_size([1280.0, 800.0]).with_min_inner_size([960.0, 540.0]),
        ..Default::default()
    };
    eframe::run_native("depthloom", options, Box::new(|context| Ok(Box::new(create(context)?)))).map_err(
        |error| {
            anyhow!(
                "cannot open a window: {error}. The viewer needs a display, and Vulkan or OpenGL (on Debian, \
             mesa-vulkan-drivers). `depthloom scan` needs neither"
            )
        },
    )
}

/// Before the window, so that a mistake at the terminal is answered there, with a failing status.
fn opened(name: &Path, config: &Config) -> anyhow::Result<Origin> {
    crate::gpu::choose_device(&config.settings.device.name)?;
    Ok(Origin::named(name, Some(Source::open(name, config)?)))
}

/// Opens the window on `source`, with the saved scan to `resume` if there is one, and returns when it is closed.
pub fn run(
    source: Option<PathBuf>,
    resume: Option<PathBuf>,
    config: Config,
    config_file: Option<PathBuf>,
) -> anyhow::Result<()> {
    let is_named = source.is_some();
    let name =
        source.unwrap_or_else(|| if resume.is_some() && has_camera() { "camera" } else { "demo" }.into());
    let origin = Origin { is_backdrop: !is_named && name.as_os_str() == "demo", ..opened(&name, &config)? };
    open_window(ViewportBuilder::default(), |context| {
        let mut viewer = Viewer::new(
            context,
            origin,
            config,
            Files { config: config_file, memory: Memory::usual_file() },
        )?;
        viewer.chooser.take_if(|_| resume.is_some());
        viewer.commands.extend(resume.map(Command::Resume));
        viewer.send(viewer.shown);
        Ok(viewer)
    })
}

fn has_camera() -> bool {
    crate::source::live::driver().is_ok_and(|driver| !driver.attached().is_empty())
}

/// Visitors scan `source` with the settings `visitors`. A camera need not be plugged in yet.
pub fn run_kiosk(source: Option<PathBuf>, mut visitors: Config, attract: Config) -> anyhow::Result<()> {
    super::kiosk::return_freed_memory();
    let settings = visitors.settings.kiosk.clone();
    let demo = if settings.portrait { "demo:portrait" } else { "demo" };
    let name = source.unwrap_or_else(|| if has_camera() { "camera" } else { demo }.into());
    let is_camera = name.to_str().is_some_and(|name| name.split(':').next() == Some("camera"));
    let own = if is_camera {
        crate::source::live::driver().map(|_| Origin::named(&name, None))?
    } else {
        opened(&name, &visitors)?
    };
    visitors.set(["source.frames=0"].iter().filter(|_| is_camera))?;
    let (shown, logo) =
        (opened(settings.attract.as_ref(), &attract)?, super::kiosk::read_logo(&settings.logo)?);
    if !settings.keep_folder.is_empty() {
        crate::files::prepare_folder(settings.keep_folder.as_ref())?;
    }
    open_window(ViewportBuilder::default().with_fullscreen(true), |context| {
        Kiosk::new(context, (own, visitors), (shown, attract), logo)
    })
}
