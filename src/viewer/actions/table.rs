//! All that a button or a key can ask for, with its name and its shortcut.

use egui::{Key, KeyboardShortcut, Modifiers};

use crate::geometry::Units;
use crate::render::Shading;
use crate::viewer::choices::{Form, Pane, Step, Viewpoint};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    ChooseSource,
    Go(Step),
    Open,
    OpenFolder,
    Join,
    Save,
    Record,
    Screenshot,
    Turntable,
    Play,
    Back,
    Forward,
    Reset,
    Undo,
    Redo,
    Draw(Form),
    Shade(Shading),
    View(Viewpoint),
    Plan,
    Fit,
    Toggle(Pane),
    Theme,
    FullScreen,
    Help,
    Quit,
    // The rest are not in `ENTRIES`: each has no key, and one panel draws its button.
    /// Scan the same source again, with the settings as they have been edited.
    Restart,
    ExportModel,
    ExportResults,
    Use(Units),
}

pub struct Entry {
    pub action: Action,
    /// The text on its button.
    pub name: &'static str,
    /// The text of its tooltip, and of its line on the help sheet.
    pub hint: &'static str,
    pub keys: Option<KeyboardShortcut>,
}

const fn entry(
    action: Action,
    name: &'static str,
    hint: &'static str,
    keys: Option<KeyboardShortcut>,
) -> Entry {
    Entry { action, name, hint, keys }
}

const fn plain(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::NONE, key))
}

const fn command(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND, key))
}

const fn command_shift(key: Key) -> Option<KeyboardShortcut> {
    Some(KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), key))
}

#[rustfmt::skip]
pub const ENTRIES: &[Entry] = &[
    entry(Action::ChooseSource, "1  Source", "Choose what to scan", command(Key::N)),
    entry(Action::Go(Step::Scan), "2  Scan", "Back to scanning", command(Key::B)),
    entry(Action::Go(Step::Finish), "3  Finish", "Cut, clean and measure", command(Key::F)),
    entry(Action::Go(Step::Export), "4  Export", "Export the model", command(Key::E)),
    // A shortcut also matches with Shift held, so the one that needs Shift comes first.
    entry(Action::OpenFolder, "Open folder…", "Open a folder of images", command_shift(Key::O)),
    entry(Action::Open, "Open…", "Open a recording or a saved scan", command(Key::O)),
    entry(Action::Join, "Join a scan…", "Add a saved scan to this one", command(Key::J)),
    entry(Action::Save, "Save…", "Save the scan, to go on later", command(Key::S)),
    entry(Action::Record, "Record…", "Record the frames, or stop", command(Key::R)),
    entry(Action::Screenshot, "Screenshot…", "Save a picture of the window", plain(Key::F12)),
    entry(Action::Turntable, "Turntable…", "Save an animation of the model", command(Key::T)),
    entry(Action::Play, "Play", "Start or pause", plain(Key::Space)),
    entry(Action::Back, "Back", "Show the frame before", plain(Key::Comma)),
    entry(Action::Forward, "Step", "Go on by one frame", plain(Key::Period)),
    entry(Action::Reset, "Reset", "Clear the model and start again", None),
    entry(Action::Redo, "Redo", "Make the edit again", command_shift(Key::Z)),
    entry(Action::Undo, "Undo", "Undo an edit, or bring back the last scan", command(Key::Z)),
    entry(Action::Draw(Form::Mesh), "Mesh", "Show the mesh", plain(Key::Num1)),
    entry(Action::Draw(Form::Cloud), "Point cloud", "Show the point cloud", plain(Key::Num2)),
    entry(Action::Draw(Form::Raycast), "Raycast", "Show the raycast of the voxels", plain(Key::Num3)),
    entry(Action::Shade(Shading::Colour), "Colour", "In the scanned colours", plain(Key::Num4)),
    entry(Action::Shade(Shading::Shaded), "Shaded", "In grey, to judge the shape", plain(Key::Num5)),
    entry(Action::Shade(Shading::Normals), "Normals", "Coloured by direction", plain(Key::Num6)),
    entry(Action::View(Viewpoint::Orbit), "Orbit", "Circle the model", plain(Key::Num7)),
    entry(Action::View(Viewpoint::Follow), "Follow", "Follow behind the camera", plain(Key::Num8)),
    entry(Action::View(Viewpoint::FirstPerson), "First person", "See what the camera sees", plain(Key::Num9)),
    entry(Action::Plan, "Floor plan", "The floor plan, or the model again", plain(Key::Num0)),
    entry(Action::Fit, "Fit", "Keep the whole model in view", plain(Key::F)),
    entry(Action::Toggle(Pane::Overlays), "Overlays", "How well each surface was seen", plain(Key::O)),
    entry(Action::Toggle(Pane::Inputs), "Inputs", "The depth and colour images", plain(Key::I)),
    entry(Action::Toggle(Pane::Surf), "SURF", "Keypoints and their matches", plain(Key::S)),
    entry(Action::Toggle(Pane::Tracking), "Tracking", "Plots of how well frames fit", plain(Key::T)),
    entry(Action::Toggle(Pane::Performance), "Performance", "Time by stage, and memory", plain(Key::P)),
    entry(Action::Toggle(Pane::Settings), "Settings", "Settings", command(Key::Comma)),
    entry(Action::Theme, "Light theme", "Light or dark theme", command(Key::L)),
    entry(Action::FullScreen, "Full screen", "Full screen", plain(Key::F11)),
    entry(Action::Help, "Help", "The list of shortcuts", plain(Key::F1)),
    entry(Action::Quit, "Quit", "Quit", command(Key::Q)),
];
