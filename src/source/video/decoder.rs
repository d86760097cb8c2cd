//! One `ffmpeg` process, which writes a video's frames to a pipe from a keyframe on.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Child, Stdio};

use super::index::{Index, cannot_start, command, damaged, input};
use crate::geometry::Image;
use crate::source::bytes::Parsed;

const MAX_MESSAGE_BYTES: u64 = 1024;

pub struct Decoder {
    process: Child,
    /// Its messages go to a file, since a second pipe that no one reads would fill and stop it.
    messages: File,
    size: [usize; 2],
    /// This is the keyframe at which it started.
    pub first: usize,
    /// This is the number of the frame that comes next.
    pub next: usize,
}

impl Decoder {
    pub fn start(path: &Path, index: &Index, keyframe: usize, size: [usize; 2]) -> Parsed<Self> {
        let failed = |error| cannot_start("ffmpeg", &error);
        let no_file =
            |error| format!("there is no temporary file for ffmpeg's messages ({error}). Set TMPDIR");
        let messages = tempfile::tempfile().map_err(no_file)?;
        let first = &index.frames[keyframe];
        let [width, height] = size;
        let mut ffmpeg = command("ffmpeg");
        // Frames are counted as they come, so one that is damaged must end the process and not just be left out.
        ffmpeg.args(["-nostdin", "-xerror", "-copyts", "-noautorotate"]);
        if keyframe > 0 {
            ffmpeg.args(["-noaccurate_seek", "-seek_timestamp", "1", "-ss", &first.pts_time]);
        }
        // Stamping the frames a second apart keeps every version of ffmpeg from repeating or dropping any.
        let filters = format!("trim=start_pts={},setpts=N/TB,scale={width}:{height}:flags=area", first.pts);
        ffmpeg.args(input(path)).args(["-map", "0:v:0", "-vf", &filters, "-r", "1"]);
        ffmpeg.args(["-pix_fmt", "rgb24", "-f", "rawvideo", "pipe:1"]);
        ffmpeg.stdout(Stdio::piped()).stderr(messages.try_clone().map_err(no_file)?);
        Ok(Self { process: ffmpeg.spawn().map_err(failed)?, messages, size, first: keyframe, next: keyframe })
    }

    pub fn read(&mut self) -> Parsed<Image<[u8; 3]>> {
        let mut pixels = vec![[0; 3]; self.size[0] * self.size[1]];
        let pipe = self.process.stdout.as_mut().ok_or("ffmpeg has no output")?;
        if pipe.read_exact(pixels.as_flattened_mut()).is_err() {
            return Err(damaged(&self.printed().unwrap_or_default()));
        }
        self.next += 1;
        Ok(Image { size: self.size, pixels })
    }

    fn printed(&mut self) -> std::io::Result<Vec<u8>> {
        let mut printed = Vec::new();
        self.messages.rewind()?;
        (&self.messages).take(MAX_MESSAGE_BYTES).read_to_end(&mut printed)?;
        Ok(printed)
    }
}

impl Drop for Decoder {
    fn drop(&mut self) {
        // Either call fails only if the process has already gone.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
