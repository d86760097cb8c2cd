//! ROS 2's SQLite storage (`.db3`), which librealsense also writes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Mutex;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};

use crate::Result;
use crate::config::SourceSettings;
use crate::source::bytes::{MAX_PIECE_BYTES, MAX_PIECES, Parsed, read_head};
use crate::source::contents::Contents;
use crate::source::damage::Damage;
use crate::source::ros::{self, Container, Entry, Part, Serialisation, Store, Topic};
use crate::threads::locked;

pub const MAGIC: &[u8] = b"SQLite format 3\0";
pub const CONTAINER: Container = Container {
    name: "ROS 2 SQLite bag",
    realsense_name: "RealSense db3",
    magic: MAGIC,
    can_be_split: true,
    read_index: |path| Ok(read_index(path)),
};

/// After damage, this many rows are tried in search of one that can be read.
const MAX_LOST_ROWS: i64 = 100_000;

pub fn open(path: &Path, settings: &SourceSettings) -> Result<Contents> {
    ros::open_file(path, &CONTAINER, settings)
}

/// In this store, an entry's offset is the id of its row.
struct Database(Mutex<Connection>);

impl Store for Database {
    fn message(&self, entry: &Entry) -> Parsed<Vec<u8>> {
        let id = entry.offset as i64;
        locked(&self.0)
            .query_row("SELECT data FROM messages WHERE id = ?", [id], |row| row.get(0))
            .map_err(|error| error.to_string())
    }
}

fn read_index(path: &Path) -> Parsed<Part> {
    let not_a_bag = |error| format!("this SQLite file is damaged, or is not a ROS 2 bag ({error})");
    let connection = connect(path).map_err(not_a_bag)?;
    let mut topics = read_topics(&connection).map_err(not_a_bag)?;
    let is_cut_off = is_cut_off(path);
    let mut damage = list_messages(&connection, &mut topics, is_cut_off)?;
    let store = Database(Mutex::new(connection));
    if is_cut_off {
        damage.cut_off = Some("it is shorter than its header says".into());
        // The last rows may be there without the pages that hold their data.
        for topic in topics.values_mut() {
            while topic.entries.last().is_some_and(|entry| store.message(entry).is_err()) {
                topic.entries.pop();
            }
        }
    }
    Ok(Part { store: Box::new(store), topics: topics.into_values().collect(), damage })
}

/// Whether the file has fewer pages than its header states.
fn is_cut_off(path: &Path) -> bool {
    let head = read_head(path).unwrap_or_default();
    let Some(&[high, low, .., a, b, c, d]) = head.get(16..32) else { return false };
    // The largest page size does not fit its two bytes, and is written as 1.
    let page_bytes = match u16::from_be_bytes([high, low]) {
        1 => 1 << 16,
        size => u64::from(size),
    };
    let pages = u64::from(u32::from_be_bytes([a, b, c, d]));
    path.metadata().is_ok_and(|file| file.len() < pages * page_bytes)
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let escaped: String =
        path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
    // As immutable, a file opens in a read-only folder and leaves nothing beside it. But a killed recorder's
    // last messages are in a write-ahead log, which only an ordinary connection reads.
    let mode = if has_write_ahead_log(path) { "mode=ro" } else { "immutable=1" };
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let connection = Connection::open_with_flags(format!("file:{escaped}?{mode}"), flags)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_PIECE_BYTES as i32)?;
    // With this pragma, SQLite reads a file that is shorter than its header says. Nothing is written.
    connection.pragma_update(None, "writable_schema", true)?;
    // A view under one of the tables' names could run without end.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    Ok(connection)
}

fn has_write_ahead_log(path: &Path) -> bool {
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    Path::new(&log).metadata().is_ok_and(|log| log.len() > 0)
}

/// Reads the topics, by their ids.
fn read_topics(connection: &Connection) -> rusqlite::Result<BTreeMap<i64, Topic>> {
    let mut query = connection.prepare("SELECT id, name, type, serialization_format FROM topics")?;
    let mut rows = query.query([])?;
    let mut topics = BTreeMap::new();
    while let Some(row) = rows.next()? {
        let full_type: String = row.get(2)?;
        let serialisation: String = row.get(3)?;
        let id = row.get(0)?;
        topics.insert(id, Topic::new(row.get(1)?, &full_type, Serialisation::named(&serialisation)));
    }
    Ok(topics)
}

/// How far the listing of the messages has come.
#[derive(Default)]
struct Progress {
    /// No row with a lower id is still to be listed. This is `None` before the first.
    next_id: Option<i64>,
    count: usize,
}

/// Adds each message that can be found to its topic, and goes on after damaged pages unless the file is cut off.
fn list_messages(
    connection: &Connection,
    topics: &mut BTreeMap<i64, Topic>,
    is_cut_off: bool,
) -> Parsed<Damage> {
    let mut damage = Damage::default();
    let mut progress = Progress::default();
    let mut gaps: BTreeMap<i64, BTreeSet<usize>> = BTreeMap::new();
    let mut lost_rows = 0;
    while let Err(error) = list_rows(connection, topics, &mut progress) {
        let failed_id = progress.next_id.unwrap_or(1);
        let next_id = if is_cut_off { None } else { readable_row_after(connection, failed_id) };
        let Some(next_id) = next_id else {
            damage.cut_off = Some(error.to_string());
            break;
        };
        for (&id, topic) in topics.iter() {
            gaps.entry(id).or_default().insert(topic.entries.len());
        }
        lost_rows = next_id.abs_diff(failed_id).saturating_add(lost_rows);
        progress.next_id = Some(next_id);
    }
    if progress.count > MAX_PIECES {
        return Err(format!("it has more messages than the limit of {MAX_PIECES}. Split it"));
    }
    if lost_rows > 0 {
        damage
            .findings
            .push(format!("{lost_rows} messages cannot be read; the frames among them are skipped"));
    }
    for (id, topic) in topics {
        topic.add_lost_images(&gaps.remove(id).unwrap_or_default(), None);
    }
    Ok(damage)
}

/// Lists rows up to the end or an error, or until there are too many.
fn list_rows(
    connection: &Connection,
    topics: &mut BTreeMap<i64, Topic>,
    progress: &mut Progress,
) -> rusqlite::Result<()> {
    let mut query =
        connection.prepare("SELECT topic_id, id, timestamp FROM messages WHERE id >= ? ORDER BY id")?;
    let first_id = progress.next_id.unwrap_or(i64::MIN);
    let rows = query.query_map([first_id], |row| <(i64, i64, i64)>::try_from(row))?;
    for row in rows.take(MAX_PIECES + 1 - progress.count) {
        let (topic_id, id, time_ns) = row?;
        if let Some(topic) = topics.get_mut(&topic_id) {
            topic.entries.push(Entry {
                time_ns: time_ns.max(0) as u64,
                chunk: 0,
                offset: id as u64,
                part: 0,
            });
        }
        progress.next_id = progress.next_id.max(Some(id.saturating_add(1)));
        progress.count += 1;
    }
    Ok(())
}

/// Finds the first row after the damage that can be read, if there is one.
fn readable_row_after(connection: &Connection, failed_id: i64) -> Option<i64> {
    let last_id: i64 = connection.query_row("SELECT max(id) FROM messages", [], |row| row.get(0)).ok()?;
    let mut query = connection.prepare("SELECT timestamp FROM messages WHERE id = ?").ok()?;
    let mut later = failed_id.checked_add(1)?..=last_id.min(failed_id.saturating_add(MAX_LOST_ROWS));
    later.find(|id| query.query_row([id], |row| row.get::<_, i64>(0)).is_ok())
}
