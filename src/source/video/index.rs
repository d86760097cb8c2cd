//! A video's size and frames, as `ffprobe` lists them without decoding any.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

use serde::Deserialize;

use crate::geometry::check_image_size;
use crate::source::bytes::Parsed;

#[derive(Deserialize)]
struct Report {
    #[serde(default)]
    streams: Vec<Stream>,
    #[serde(default)]
    packets: Vec<Packet>,
}

#[derive(Deserialize)]
struct Stream {
    width: usize,
    height: usize,
}

#[derive(Deserialize)]
pub struct Packet {
    /// This is when the frame is shown, in the stream's own ticks.
    pub pts: i64,
    /// This is the same in seconds.
    pub pts_time: String,
    flags: String,
}

pub struct Index {
    pub size: [usize; 2],
    /// These are in the order in which they are shown.
    pub frames: Vec<Packet>,
}

impl Index {
    pub fn read(path: &Path) -> Parsed<Self> {
        let mut probe = command("ffprobe");
        probe.args(["-select_streams", "v:0", "-of", "json=compact=1"]);
        probe.args(["-show_entries", "stream=width,height:packet=pts,pts_time,flags"]).args(input(path));
        let output = probe.output().map_err(|error| cannot_start("ffprobe", &error))?;
        if !output.status.success() {
            return Err(damaged(&output.stderr));
        }
        let Report { streams, packets: mut frames } =
            serde_json::from_slice(&output.stdout).map_err(|error| damaged(error.to_string().as_bytes()))?;
        let stream =
            streams.first().filter(|_| !frames.is_empty()).ok_or_else(|| damaged(b"it has no frames"))?;
        check_image_size(stream.width, stream.height)?;
        frames.sort_by_key(|frame| frame.pts);
        Ok(Self { size: [stream.width, stream.height], frames })
    }

    /// Finds the last frame, up to `index`, at which decoding can start.
    pub fn keyframe_before(&self, index: usize) -> usize {
        self.frames[..=index].iter().rposition(|frame| frame.flags.starts_with('K')).unwrap_or(0)
    }
}

pub fn command(program: &str) -> Command {
    let mut command = Command::new(program);
    command.args(["-v", "error"]).stdin(Stdio::null());
    // Ctrl-C is for Depthloom, which may still want frames. The process ends when its pipe closes.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    command
}

/// The container and the protocol are fixed, so that a playlist with a video's name cannot make ffmpeg read
/// anything else. The edit list is ignored because it can hide a first frame that has a depth image.
pub fn input(path: &Path) -> Vec<OsString> {
    let options = ["-protocol_whitelist", "file", "-f", "mov", "-ignore_editlist", "1", "-i"];
    let mut address = OsString::from("file:");
    address.push(path);
    options.into_iter().map(OsString::from).chain([address]).collect()
}

pub fn cannot_start(program: &str, error: &std::io::Error) -> String {
    if error.kind() == ErrorKind::NotFound {
        return format!(
            "colour video is decoded by ffmpeg, and `{program}` is not installed. Install ffmpeg (on Debian or \
             Ubuntu: apt install ffmpeg)"
        );
    }
    format!("`{program}` cannot be started ({error}). Install ffmpeg again")
}

/// Words the first line of what ffmpeg printed as an error.
pub fn damaged(printed: &[u8]) -> String {
    let printed = String::from_utf8_lossy(printed);
    let line = printed.lines().next().unwrap_or("it ends too soon");
    // A line starts with the name and the address of the part of ffmpeg that speaks.
    let cause = line.split_once("] ").map_or(line, |(_, cause)| cause);
    format!("the video is damaged or cut off ({cause}). Copy it again from the phone")
}
