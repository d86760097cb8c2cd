//! `depthloom bench`.
//!
//! Frames are decoded beforehand, so that only the scanner is timed. They are scanned once as usual for the
//! frame time, and once waiting for the device after each stage. A graphics card gets them a third time, unpinned.

use std::io::{Write, stdout};
use std::path::PathBuf;
use std::time::Instant;

use super::console::SOURCE_HELP;
use super::delivery::{Memory, scan};
use super::feed::{self, Fed, Feed};
use crate::finish::Neighbours;
use crate::gpu::{Floor, Gpu, Traffic, choose_device};
use crate::map::features::{Options, Surf};
use crate::model::Layer;
use crate::scanner::timing::{Spread, milliseconds_since};
use crate::{Config, Frame, Result, Scanner, Schedule, Source};

/// This many frames are scanned, unless `--frames` says otherwise. They are all held in memory.
const FRAMES: usize = 300;
/// This many frames are scanned first and not counted, while the driver finishes compiling and the clocks rise.
const WARM_UP_FRAMES: usize = 20;
/// SURF is timed on this many frames, at a threshold that gives a desk about 1,200 keypoints.
const SURF_FRAMES: usize = 40;
const SURF_THRESHOLD: f32 = 400.0;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(help = SOURCE_HELP, default_value = "demo")]
    pub source: PathBuf,
    /// Time the search for 16 neighbours of a million points on a surface, in place of a scan
    #[arg(long)]
    neighbours: bool,
    /// Give the frames as a camera would, at their own rate, so that loops are closed in the background
    #[arg(long)]
    live: bool,
    /// Scan all of SOURCE, and time what a visitor to the kiosk then waits for, in place of the frames
    #[arg(long, conflicts_with_all = ["live", "neighbours"])]
    visitor: bool,
}

pub fn run(arguments: &Arguments, config: &Config) -> anyhow::Result<()> {
    if arguments.neighbours {
        return time_neighbours(config);
    }
    if arguments.visitor {
        return time_visitor(&feed::open(&arguments.source, config)?, config);
    }
    let mut config = config.clone();
    if config.settings.source.frames == 0 {
        config.set([format!("source.frames={FRAMES}")])?;
    }
    let source = feed::open(&arguments.source, &config)?;
    let mut scanner = Scanner::new(&config)?;
    let frames = decode(&source)?;
    let [width, height] = frames.first().map(|frame| frame.depth.size()).unwrap_or_default();
    let schedule = if arguments.live { Schedule::Live } else { Schedule::Repeatable };
    scanner.set_schedule(schedule);

    scan(&mut scanner, &frames[..frames.len().min(WARM_UP_FRAMES)], schedule, Memory::Pinned)?;

    scanner = scanner.emptied()?;
    let delivery = scan(&mut scanner, &frames, schedule, Memory::Pinned)?;
    let whole = Spread::of(scanner.stopwatch().frames_ms());
    let longest_ms = scanner.stopwatch().frames_ms().iter().copied().fold(0.0, f32::max);
    let corrections = scanner.corrections();
    let tracked = scanner.trajectory().len();

    let mut unpinned = None;
    if scanner.gpu().device.is_discrete && !arguments.live {
        scanner = scanner.emptied()?;
        scan(&mut scanner, &frames, schedule, Memory::Ordinary)?;
        unpinned = Some(Spread::of(scanner.stopwatch().frames_ms()));
    }

    scanner = scanner.emptied()?;
    scanner.time_stages(true);
    scan(&mut scanner, &frames, schedule, Memory::Pinned)?;

    let mut out = stdout();
    let voxel_m = scanner.voxel_m();
    let blocks = scanner.model().block_count(Layer::Voxels);
    writeln!(out, "device: {}", scanner.gpu().device.name)?;
    writeln!(
        out,
        "{} frames of {width}x{height}, {tracked} tracked; {blocks} blocks of {voxel_m} m voxels",
        frames.len()
    )?;
    let floor = Floor::measure(scanner.gpu())?;
    print_stages(&scanner, &floor, whole, frames.len())?;
    if let Some(Spread { median, p99, .. }) = unpinned {
        writeln!(
            out,
            "with the copy into pinned memory in the frame: {median:.3} ms (median), {p99:.3} ms (p99)"
        )?;
    }
    if arguments.live {
        writeln!(out, "dropped: {} of {} frames", delivery.dropped, frames.len())?;
    } else {
        writeln!(out, "throughput: {:.1} frames/s", frames.len() as f64 / delivery.elapsed.as_secs_f64())?;
    }
    writeln!(out, "longest frame: {longest_ms:.1} ms; the model was corrected {corrections} times")?;
    if config.settings.features.enabled {
        if scanner.gpu().device.is_discrete {
            time_surf(&scanner, &frames, &config, &floor, Memory::Ordinary)?;
        }
        time_surf(&scanner, &frames, &config, &floor, Memory::Pinned)?;
    }
    Ok(())
}

fn print_stages(scanner: &Scanner, floor: &Floor, whole: Spread, frames: usize) -> anyhow::Result<()> {
    let mut out = stdout();
    let mut all = Traffic::default();
    let heads = ["median ms", "mean ms", "p99 ms", "launches", "reads", "KB moved", "least ms"];
    writeln!(out, "{:<10}{}", "stage", heads.map(|head| format!("{head:>10}")).concat())?;
    let mut row = |name: &str, Spread { median, mean, p99 }, traffic: Traffic| {
        let totals = [
            traffic.launches as f64,
            traffic.reads as f64,
            traffic.bytes as f64 / 1e3,
            floor.least_ms(traffic),
        ];
        let [launches, reads, moved, least] = totals.map(|total| total / frames.max(1) as f64);
        writeln!(
            out,
            "{name:<10}{median:>10.3}{mean:>10.3}{p99:>10.3}{launches:>10.1}{reads:>10.1}{moved:>10.1}{least:>10.3}"
        )
    };
    for stage in scanner.stopwatch().stages().unwrap_or_default() {
        all.add_since(Traffic::default(), stage.traffic);
        row(stage.name, Spread::of(&stage.times_ms), stage.traffic)?;
    }
    row("frame", whole, all)?;
    let [launch, read, megabyte] = [floor.launch_ms, floor.read_ms, floor.megabyte_ms].map(|ms| 1e3 * ms);
    Ok(writeln!(
        out,
        "least is for kernels that do nothing: {launch:.1} us a launch, {read:.1} us a read, {megabyte:.0} us a megabyte"
    )?)
}

fn decode(source: &Source) -> Result<Vec<Frame>> {
    let mut feed = Feed::start(source)?;
    feed.set_status("decoding");
    let mut frames = Vec::new();
    while let Some(fed) = feed.take()? {
        if let Fed::Frame(frame) = fed {
            frames.push(frame);
        }
    }
    Ok(frames)
}

/// Times SURF from an image in host memory to its keypoints and descriptors there.
fn time_surf(
    scanner: &Scanner,
    frames: &[Frame],
    config: &Config,
    floor: &Floor,
    memory: Memory,
) -> anyhow::Result<()> {
    let options = Options { threshold: SURF_THRESHOLD, ..(&config.settings.features).into() };
    let gpu = scanner.gpu();
    let mut surf = Surf::new(gpu)?;
    let mut times_ms = Vec::new();
    let mut counts = Vec::new();
    let traffic_before = gpu.traffic();
    for frame in frames {
        let Some(colour) = frame.colour.as_ref().filter(|_| counts.len() < SURF_FRAMES) else { continue };
        if memory == Memory::Pinned {
            gpu.pin(frame)?;
        }
        let started = Instant::now();
        counts.push(surf.find(&colour.image, None, &options)?.keypoints.len() as f32);
        times_ms.push(milliseconds_since(started));
    }
    if !counts.is_empty() {
        let mut traffic = Traffic::default();
        traffic.add_since(traffic_before, gpu.traffic());
        let least_ms = floor.least_ms(traffic) / counts.len() as f64;
        let median_ms = Spread::of(&times_ms).median;
        let count = Spread::of(&counts).median;
        let how = if memory == Memory::Ordinary { ", with the copy into pinned memory" } else { "" };
        writeln!(
            stdout(),
            "SURF at threshold {SURF_THRESHOLD}{how}: {median_ms:.3} ms for {count:.0} keypoints (medians); least {least_ms:.3} ms"
        )?;
    }
    Ok(())
}

/// The first of the runs is not counted, since a stand's kernels are compiled after its first visitor.
fn time_visitor(source: &Source, config: &Config) -> anyhow::Result<()> {
    const RUNS: usize = 4;
    let frames = decode(source)?;
    let mut scanner = Scanner::new(config)?;
    let mut out = stdout();
    writeln!(out, "device: {}", scanner.gpu().device.name)?;
    for run in 0..RUNS {
        scanner = scanner.emptied()?;
        scan(&mut scanner, &frames, Schedule::Repeatable, Memory::Pinned)?;
        let started = Instant::now();
        scanner.finish()?;
        let refining_s = started.elapsed().as_secs_f64();
        let triangles = scanner.keepsake(config.settings.object.enabled)?.surface.triangles().len();
        let whole_s = started.elapsed().as_secs_f64();
        if run > 0 {
            writeln!(
                out,
                "{triangles} triangles in {whole_s:.2} s after {} frames, of which {refining_s:.2} s to refine",
                frames.len()
            )?;
        }
    }
    Ok(())
}

/// Times the search from points in host memory, in no order, to the lists of their neighbours on the device.
fn time_neighbours(config: &Config) -> anyhow::Result<()> {
    let gpu = Gpu::open(choose_device(&config.settings.device.name)?)?;
    let mut random = fastrand::Rng::with_seed(1);
    let sheet = (0..1_000_000).map(|_| [(); 2].map(|()| 10.0 * random.f32()));
    let points: Vec<[f32; 3]> = sheet.map(|[x, y]| [x, y, 0.5 * x.sin() * y.cos()]).collect();
    let mut neighbours = Neighbours::new(&gpu)?;
    let mut times_ms = Vec::new();
    for _ in 0..5 {
        let started = Instant::now();
        neighbours.index(&points, 16)?;
        neighbours.search(None, false)?;
        times_ms.push(milliseconds_since(started));
    }
    let median_ms = Spread::of(&times_ms).median;
    Ok(writeln!(
        stdout(),
        "device: {}\n16 neighbours of a million points: {median_ms:.2} ms (median)",
        gpu.device.name
    )?)
}
