//! ROS 2's SQLite storage (`.db3`), which librealsense also writes.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::sync::Mutex;

use rusqlite::limits::Limit;
use rusqlite::{Connection, OpenFlags};

use super::bag::{Entry, Part, Store, Topic};
use super::messages::Wire;
use crate::source::bytes::{MAX_PIECE_BYTES, MAX_PIECES, Parsed};
use crate::threads::locked;

pub const MAGIC: &[u8] = b"SQLite format 3\0";

struct Database(Mutex<Connection>);

impl Store for Database {
    fn message(&self, entry: &Entry) -> Parsed<Vec<u8>> {
        let connection = locked(&self.0);
        let data =
            connection
                .query_row("SELECT data FROM messages WHERE id = ?", [entry.offset as i64], |row| row.get(0));
        data.map_err(|error| error.to_string())
    }
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    let mut uri = String::from("file:");
    for byte in path.as_os_str().as_encoded_bytes() {
        let _ = write!(uri, "%{byte:02x}");
    }
    // As immutable, a file opens in a read-only folder and leaves nothing beside it. But a killed recorder's
    // last messages are in a write-ahead log, which only an ordinary connection reads.
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    let mode =
        if Path::new(&log).metadata().is_ok_and(|log| log.len() > 0) { "?mode=ro" } else { "?immutable=1" };
    let connection = Connection::open_with_flags(
        uri + mode,
        OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI,
    )?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_PIECE_BYTES as i32)?;
    // With this, SQLite reads a file that is shorter than its header says. Nothing is written.
    connection.pragma_update(None, "writable_schema", true)?;
    // A view under one of the tables' names could run without end.
    connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
    Ok(connection)
}

fn read_topics(connection: &Connection) -> rusqlite::Result<BTreeMap<i64, Topic>> {
    let mut query = connection.prepare("SELECT id, name, type, serialization_format FROM topics")?;
    let topic = |row: &rusqlite::Row| {
        let (full_type, wire): (String, String) = (row.get(2)?, row.get(3)?);
        Ok((row.get(0)?, Topic::new(row.get(1)?, &full_type, Wire::named(&wire))))
    };
    query.query_map([], topic)?.collect()
}

/// On an error, the messages before it have been listed.
fn list_messages(connection: &Connection, topics: &mut BTreeMap<i64, Topic>) -> rusqlite::Result<usize> {
    let mut query = connection.prepare("SELECT topic_id, id, timestamp FROM messages ORDER BY id")?;
    let mut count = 0;
    for row in query.query_map([], |row| <(i64, i64, i64)>::try_from(row))?.take(MAX_PIECES + 1) {
        let (topic, id, time_ns) = row?;
        if let Some(topic) = topics.get_mut(&topic) {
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

pub fn open(path: &Path) -> Parsed<Part> {
    let not_a_bag = |error| format!("this SQLite file is damaged, or is not a ROS 2 bag ({error})");
    let connection = connect(path).map_err(not_a_bag)?;
    let mut topics = read_topics(&connection).map_err(not_a_bag)?;
    let damage = match list_messages(&connection, &mut topics) {
        Ok(count) if count > MAX_PIECES => {
            return Err(format!("it has more messages than the limit of {MAX_PIECES}. Split it"));
        }
        listed => listed.err().map(|error| error.to_string()),
    };
    Ok(Part {
        store: Box::new(Database(Mutex::new(connection))),
        topics: topics.into_values().collect(),
        damage,
    })
}
