//! A Foxglove bridge for tests, on loopback.

use std::collections::HashMap;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tungstenite::handshake::server::{ErrorResponse, Request, Response};
use tungstenite::{Message, WebSocket};

pub const NEW_PROTOCOL: &str = "foxglove.sdk.v1";
pub const OLD_PROTOCOL: &str = "foxglove.websocket.v1";
/// No wait of a server lasts longer than this.
const PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Recorded {
    pub topic: String,
    pub schema: String,
    pub time_ns: u64,
    pub data: Vec<u8>,
}

/// The messages of an MCAP file or a ROS 2 database, in the order of their times.
pub fn messages_of(path: &Path) -> Vec<Recorded> {
    let mut messages: Vec<Recorded> = if path.extension().unwrap() == "mcap" {
        let bytes = std::fs::read(path).unwrap();
        let recorded = |message: mcap::Message| Recorded {
            topic: message.channel.topic.clone(),
            schema: message.channel.schema.as_ref().unwrap().name.clone(),
            time_ns: message.log_time,
            data: message.data.into_owned(),
        };
        mcap::MessageStream::new(&bytes).unwrap().map(|message| recorded(message.unwrap())).collect()
    } else {
        let database =
            rusqlite::Connection::open_with_flags(path, rusqlite::OpenFlags::SQLITE_OPEN_READ_ONLY).unwrap();
        let query = "SELECT name, type, timestamp, data FROM messages JOIN topics ON topic_id = topics.id";
        let mut statement = database.prepare(query).unwrap();
        let rows = statement.query_map([], |row| {
            Ok(Recorded {
                topic: row.get(0)?,
                schema: row.get(1)?,
                time_ns: row.get::<_, i64>(2)? as u64,
                data: row.get(3)?,
            })
        });
        rows.unwrap().map(Result::unwrap).collect()
    };
    messages.sort_by_key(|message| message.time_ns);
    messages
}

/// A port that is listened on for as long as this lasts.
pub struct Server(TcpListener);

impl Server {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub fn url(&self) -> String {
        format!("ws://{}", self.0.local_addr().unwrap())
    }

    pub fn has_caller(&self) -> bool {
        self.0.accept().is_ok()
    }

    /// Gives the next connection to `serve`, on a thread of its own.
    pub fn take(&self, serve: impl FnOnce(TcpStream) + Send + 'static) -> JoinHandle<()> {
        let listener = self.0.try_clone().unwrap();
        std::thread::spawn(move || {
            let deadline = Instant::now() + PATIENCE;
            while Instant::now() < deadline {
                if let Ok((stream, _)) = listener.accept() {
                    stream.set_nonblocking(false).unwrap();
                    stream.set_read_timeout(Some(PATIENCE)).unwrap();
                    stream.set_write_timeout(Some(PATIENCE)).unwrap();
                    stream.set_nodelay(true).unwrap();
                    return serve(stream);
                }
                std::thread::sleep(Duration::from_millis(5));
            }
        })
    }

    /// Plays `messages` to the next client, and then gives the connection to `then`.
    pub fn play(&self, messages: &[Recorded], then: impl FnOnce(Client) + Send + 'static) -> JoinHandle<()> {
        let messages = messages.to_vec();
        self.take(move |stream| {
            let mut client = Client::greet(stream, NEW_PROTOCOL, &messages);
            client.play(&messages);
            then(client);
        })
    }
}

pub struct Client {
    pub socket: WebSocket<TcpStream>,
    topics: Vec<String>,
    /// This gives the subscription to each topic that has one.
    pub subscriptions: HashMap<String, u32>,
}

impl Client {
    /// Like a real bridge, it knows one `protocol`. It advertises the topics of `messages`.
    pub fn greet(stream: TcpStream, protocol: &'static str, messages: &[Recorded]) -> Self {
        let answer = |request: &Request, mut response: Response| -> Result<Response, ErrorResponse> {
            let offered = request.headers()["sec-websocket-protocol"].to_str().unwrap();
            assert!(offered.split(',').any(|name| name.trim() == protocol), "{offered}");
            response.headers_mut().insert("sec-websocket-protocol", protocol.parse().unwrap());
            Ok(response)
        };
        let socket = tungstenite::accept_hdr(stream, answer).unwrap();
        let mut client = Self { socket, topics: Vec::new(), subscriptions: HashMap::new() };
        let mut channels = Vec::new();
        for Recorded { topic, schema, .. } in messages {
            if !client.topics.contains(topic) {
                channels.push(json!({"id": channels.len(), "topic": topic, "encoding": "cdr", "schemaName": schema, "schema": ""}));
                client.topics.push(topic.clone());
            }
        }
        client.say(json!({"op": "serverInfo", "name": "test", "capabilities": []}).to_string());
        client.say(json!({"op": "advertise", "channels": channels}).to_string());
        client
    }

    /// A client that has gone hears nothing.
    pub fn say(&mut self, message: impl Into<Message>) {
        let _ = self.socket.send(message.into());
    }

    /// Obeys one request, if it comes within `timeout`. Returns whether it did.
    pub fn obey(&mut self, timeout: Duration) -> bool {
        self.socket.get_ref().set_read_timeout(Some(timeout)).unwrap();
        let Ok(Message::Text(text)) = self.socket.read() else { return false };
        let request: Value = serde_json::from_str(&text).unwrap();
        for subscription in request["subscriptions"].as_array().into_iter().flatten() {
            let topic = self.topics[subscription["channelId"].as_u64().unwrap() as usize].clone();
            let earlier = self.subscriptions.insert(topic, subscription["id"].as_u64().unwrap() as u32);
            assert_eq!(earlier, None, "a channel is subscribed to twice");
        }
        for id in request["subscriptionIds"].as_array().into_iter().flatten() {
            self.subscriptions.retain(|_, own| id != *own);
        }
        true
    }

    pub fn send(&mut self, Recorded { topic, time_ns, data, .. }: &Recorded) {
        if let Some(id) = self.subscriptions.get(topic) {
            let bytes = [&[1], &id.to_le_bytes()[..], &time_ns.to_le_bytes(), data].concat();
            self.say(bytes);
        }
    }

    /// Sends the messages at their own pace, once there are subscriptions.
    pub fn play(&mut self, messages: &[Recorded]) {
        if self.subscriptions.is_empty() {
            self.obey(PATIENCE);
        }
        let mut last_ns = messages[0].time_ns;
        for message in messages {
            let gap = Duration::from_nanos(message.time_ns.saturating_sub(last_ns));
            if gap > Duration::from_millis(10) {
                while self.obey(gap.min(Duration::from_millis(50))) {}
                last_ns = message.time_ns;
            }
            self.send(message);
        }
    }

    /// Stays silent until the client leaves.
    pub fn linger(mut self) {
        while self.obey(PATIENCE) {}
    }
}
