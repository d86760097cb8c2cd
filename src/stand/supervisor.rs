//! The process that outlasts the scanning one: it starts that again after a crash or a hang, and serves the links.

use std::io::{BufRead, BufReader, Read, Write, stdout};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::links::{Links, now_s};
use super::pulse::{Counts, HANDOVER_VARIABLE, Handover, Report};
use super::server::Server;
use super::terminal::log;
use super::texts::Texts;
use crate::threads::detached;
use crate::{Config, Error, Result, files};

/// Silence is counted in waits of this long, not by the clock, so a stand that was suspended whole has not hung.
const TICK: Duration = Duration::from_millis(250);
const MAX_SILENT_TICKS: usize = 28;
/// Opening the sources and the window may take a minute.
const MAX_STARTING_TICKS: usize = 240;
/// A process that is stuck in the kernel does not die when it is killed, so it is waited for only this long.
const DYING_TICKS: usize = 8;
/// Starts are this far apart, so that a fault that lasts does not keep a core busy.
const MIN_RUN: Duration = Duration::from_secs(2);
const EXPIRY_ROUND: Duration = Duration::from_secs(5);
const MAX_LINE_BYTES: u64 = 4096;
const QUEUED_LINES: usize = 64;

enum Ending {
    Exited(ExitStatus),
    /// It says what did not answer.
    Hung(String),
    Quit,
}

struct Supervisor {
    handover: Handover,
    server: Option<Server>,
    printer: Sender<String>,
    /// A scanning process has got as far as drawing its window.
    has_opened: bool,
}

/// Runs this program again as the scanning process, until the operator quits. Returns the status to end with.
pub fn run(config: &Config) -> Result<i32> {
    let settings = &config.settings.kiosk;
    let texts = Texts::of(settings)?;
    let links = Links::of(settings);
    // This is checked only here, since a disk that fills later must not keep the scanning process from starting.
    if !settings.keep_folder.is_empty() {
        files::prepare_folder(settings.keep_folder.as_ref())?;
    }
    let server = if settings.share.trim().is_empty() { None } else { Some(Server::start(settings, texts)?) };
    // Links that were made on another day expire even if sharing is off now.
    detached("expiry", move || delete_expired_links(&links))?;
    let handover = Handover {
        counts: Counts { opened_s: now_s(), ..Counts::default() },
        base_url: server.as_ref().map(|server| server.base_url.clone()),
        settings: config.assignments_of("kiosk"),
        ..Handover::default()
    };
    Supervisor { handover, server, printer: start_printer()?, has_opened: false }.run()
}

impl Supervisor {
    fn run(&mut self) -> Result<i32> {
        let program = std::env::current_exe()
            .map_err(|cause| Error::Thread(format!("cannot find this program: {cause}")))?;
        loop {
            let started = Instant::now();
            let mut command = Command::new(&program);
            command.args(std::env::args_os().skip(1)).stdin(Stdio::piped()).stdout(Stdio::piped());
            command.env(HANDOVER_VARIABLE, serde_json::to_string(&self.handover).unwrap_or_default());
            let trouble = match command.spawn() {
                Ok(mut child) => {
                    let ending = self.follow(&mut child);
                    end(child);
                    match ending {
                        // A fault in the settings, or a missing display, is for whoever typed the command.
                        Ending::Exited(status)
                            if status.success() || (!self.has_opened && status.code().is_some()) =>
                        {
                            return Ok(status.code().unwrap_or_default());
                        }
                        Ending::Exited(status) => format!("the scanning process ended ({status})"),
                        Ending::Quit => return Ok(0),
                        Ending::Hung(what) => format!("{what} did not answer"),
                    }
                }
                Err(cause) if self.has_opened => Error::io("start", &program)(cause).to_string(),
                Err(cause) => return Err(Error::io("start", &program)(cause)),
            };
            log(&format!("{trouble}. Starting again"));
            self.handover.counts.restarts += 1;
            self.handover.trouble = Some(trouble);
            std::thread::sleep(MIN_RUN.saturating_sub(started.elapsed()));
        }
    }

    fn follow(&mut self, child: &mut Child) -> Ending {
        let lines = lines_of(child);
        let mut ticks_left = MAX_STARTING_TICKS;
        let mut next_tick = Instant::now() + TICK;
        while ticks_left > 0 {
            if Instant::now() >= next_tick {
                next_tick = Instant::now() + TICK;
                ticks_left -= 1;
            }
            if let Ok(Some(status)) = child.try_wait() {
                return Ending::Exited(status);
            }
            match lines.recv_deadline(next_tick).map(|line| serde_json::from_str(&line).map_err(|_| line)) {
                Ok(Ok(Report::Alive(counts))) => {
                    self.has_opened = true;
                    self.handover.counts = counts;
                    ticks_left = MAX_SILENT_TICKS;
                }
                Ok(Ok(Report::Link(link))) => {
                    if let Some(server) = &self.server {
                        server.read_links();
                    }
                    let _ = self.printer.try_send(link);
                }
                Ok(Ok(Report::Hung(what))) => return Ending::Hung(what),
                Ok(Err(of_a_driver)) => log(&of_a_driver),
                Ok(Ok(Report::Source(name))) => self.handover.source = Some(name),
                // It has nothing to save, and a driver may hang as it is closed, so it is not waited for.
                Ok(Ok(Report::Quit)) => return Ending::Quit,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => std::thread::sleep(TICK),
            }
        }
        Ending::Hung("the scanning process".into())
    }
}

fn end(mut child: Child) {
    // It may have ended by itself.
    let _ = child.kill();
    for _ in 0..DYING_TICKS {
        if let Ok(Some(_)) = child.try_wait() {
            return;
        }
        std::thread::sleep(TICK);
    }
    if let Err(error) = detached("reaper", move || drop(child.wait())) {
        log(&error.to_string());
    }
}

/// The lines that a process prints, other than empty ones. If they cannot be read, it seems silent and is replaced.
fn lines_of(child: &mut Child) -> Receiver<String> {
    let (sender, lines) = bounded(QUEUED_LINES);
    let Some(mut output) = child.stdout.take().map(BufReader::new) else { return lines };
    let read = move || {
        loop {
            let mut bytes = Vec::new();
            let count = output.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).unwrap_or(0);
            let line = String::from_utf8_lossy(&bytes).trim().to_owned();
            if count == 0 || (!line.is_empty() && sender.send(line).is_err()) {
                break;
            }
        }
    };
    if let Err(error) = detached("reports", read) {
        log(&error.to_string());
    }
    lines
}

/// Links are printed on a thread of their own, since whatever reads them may stop reading.
fn start_printer() -> Result<Sender<String>> {
    let (printer, links) = bounded::<String>(QUEUED_LINES);
    detached("printer", move || {
        for link in links {
            let _ = writeln!(stdout(), "{link}");
        }
    })?;
    Ok(printer)
}

fn delete_expired_links(links: &Links) {
    let mut last_trouble = None;
    loop {
        let trouble = links.delete_expired().err().map(|error| error.to_string());
        if let Some(text) = trouble.as_ref().filter(|_| trouble != last_trouble) {
            log(text);
        }
        last_trouble = trouble;
        std::thread::sleep(EXPIRY_ROUND);
    }
}
