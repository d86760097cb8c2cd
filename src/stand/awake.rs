//! Keeping the screen on and the machine awake, although nobody touches either.

use std::time::Duration;

use super::terminal::log;
use crate::Result;
use crate::threads::detached;

/// This is shorter than any screen saver's least delay.
const ROUND: Duration = Duration::from_secs(20);

/// It lasts until the process ends.
pub fn keep_awake() -> Result<()> {
    detached("awake", || {
        let ask = |builder: &mut keepawake::Builder| {
            builder.app_name("Depthloom").app_reverse_domain("depthloom").reason("Running a stand").create()
        };
        // They are asked for apart, since a system may grant one and not the other.
        let screen = ask(keepawake::Builder::default().display(true));
        let _machine = ask(keepawake::Builder::default().idle(true));
        let has_x_server = reset_screen_saver();
        if let Err(error) = &screen
            && !has_x_server
        {
            log(&format!(
                "cannot keep the screen awake: {error}. Turn off blanking in the desktop's settings"
            ));
        }
        loop {
            std::thread::sleep(ROUND);
            reset_screen_saver();
        }
    })
}

/// A stand often runs on a bare X server, which has no desktop to ask and blanks the screen by itself.
#[cfg(target_os = "linux")]
fn reset_screen_saver() -> bool {
    use x11rb::protocol::xproto::{ConnectionExt, ScreenSaver};
    let Ok((connection, _)) = x11rb::connect(None) else { return false };
    connection.force_screen_saver(ScreenSaver::RESET).is_ok_and(|request| request.check().is_ok())
}

#[cfg(not(target_os = "linux"))]
fn reset_screen_saver() -> bool {
    false
}
