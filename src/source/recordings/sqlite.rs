//! ROS 2's SQLite storage (`.db3`), which librealsense also writes.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};

use crate::Result;
use crate::config::SourceSettings;
use crate::source::bytes::{MAX_PIECE_BYTES, MAX_PIECES, Parsed};
use crate::source::contents::Contents;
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
    let damage = match list_messages(&connection, &mut topics) {
        Ok(count) if count > MAX_PIECES => {
            return Err(format!("it has more messages than the limit of {MAX_PIECES}. Split it"));
        }
        Ok(_) => None,
        Err(error) => Some(error.to_string()),
    };
    Ok(Part {
        store: Box::new(Database(Mutex::new(connection))),
        topics: topics.into_values().collect(),
        damage,
    })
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

/// Adds each message to its topic, and returns their count. On an error, the messages before it have been added.
fn list_messages(connection: &Connection, topics: &mut BTreeMap<i64, Topic>) -> rusqlite::Result<usize> {
    let mut query = connection.prepare("SELECT topic_id, id, timestamp FROM messages ORDER BY id")?;
    let mut count = 0;
    for row in query.query_map([], |row| <(i64, i64, i64)>::try_from(row))?.take(MAX_PIECES + 1) {
        let (topic_id, id, time_ns) = row?;
        if let Some(topic) = topics.get_mut(&topic_id) {
            topic.entries.push(Entry {
                time_ns: time_ns.max(0) as u64,
                chunk: 0,
                offset: id as u64,
                part: 0,
            });
        }
        count += 1;
    }
    Ok(count)
}
