//! Foxglove's protocol: the server advertises channels, and sends the messages of those that are subscribed to.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::json;
use tungstenite::Message;

use super::socket::Socket;
use crate::source::bytes::{Parsed, Reader};
use crate::source::ros::{Heard, Serialisation, Topic};
use crate::threads::locked;

const MAX_CHANNELS: usize = 20_000;
const MAX_SUBSCRIPTIONS: usize = 500;
/// A topic's name and a server's remark are cut to this many characters.
const MAX_TEXT: usize = 500;
/// A binary message that starts with this byte holds a topic's message.
const MESSAGE_DATA: u8 = 1;
/// A status of this level is an error.
const ERROR_LEVEL: u8 = 2;

#[derive(Deserialize)]
struct Operation {
    op: String,
}

#[derive(Deserialize)]
struct Advertise {
    channels: Vec<Advertised>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Advertised {
    id: u64,
    topic: String,
    encoding: String,
    schema_name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Unadvertise {
    channel_ids: Vec<u64>,
}

#[derive(Deserialize)]
struct Status {
    level: u8,
    message: String,
}

/// A server's text, made safe to print.
pub fn printable(text: &str) -> String {
    text.chars().take(MAX_TEXT).map(|letter| if letter.is_control() { ' ' } else { letter }).collect()
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Parsed<T> {
    serde_json::from_str(text)
        .map_err(|error| format!("the bridge sent nonsense ({})", printable(&error.to_string())))
}

pub struct Session {
    socket: Socket,
    channels: BTreeMap<u64, Topic>,
    /// This gives the channel of each subscription.
    subscriptions: BTreeMap<u32, u64>,
    last_subscription: u32,
    pub heard: Arc<Mutex<Heard>>,
    /// This is the last error that the server has reported.
    pub complaint: Option<String>,
}

impl Session {
    pub fn new(socket: Socket) -> Self {
        Self {
            socket,
            channels: BTreeMap::new(),
            subscriptions: BTreeMap::new(),
            last_subscription: 0,
            heard: Arc::default(),
            complaint: None,
        }
    }

    /// Every topic that the server has.
    pub fn topics(&self) -> impl Iterator<Item = &Topic> {
        self.channels.values()
    }

    /// Subscribes to the topics that are wanted, and to no others.
    pub fn follow(&mut self, is_wanted: impl Fn(&Topic) -> bool) -> Parsed<()> {
        let channels = &self.channels;
        let is_over =
            |_: &u32, channel: &mut u64| channels.get(channel).is_none_or(|topic| !is_wanted(topic));
        let ended: Vec<u32> = self.subscriptions.extract_if(.., is_over).map(|(id, _)| id).collect();
        if !ended.is_empty() {
            self.socket.send(json!({"op": "unsubscribe", "subscriptionIds": ended}).to_string())?;
        }
        let mut started = Vec::new();
        for (&channel, _) in self.channels.iter().filter(|(_, topic)| is_wanted(topic)) {
            if self.subscriptions.values().any(|&own| own == channel) {
                continue;
            }
            if self.subscriptions.len() == MAX_SUBSCRIPTIONS {
                return Err(format!(
                    "the bridge has more than {MAX_SUBSCRIPTIONS} topics of cameras. Give it a topic_whitelist"
                ));
            }
            self.last_subscription = self.last_subscription.wrapping_add(1);
            self.subscriptions.insert(self.last_subscription, channel);
            started.push(json!({"id": self.last_subscription, "channelId": channel}));
        }
        if !started.is_empty() {
            self.socket.send(json!({"op": "subscribe", "subscriptions": started}).to_string())?;
        }
        Ok(())
    }

    /// Waits briefly for one message, and takes it in. Returns whether the topics have changed.
    pub fn listen(&mut self) -> Parsed<bool> {
        match self.socket.receive()? {
            Some(Message::Text(text)) => return self.take_text(&text),
            Some(Message::Binary(bytes)) if bytes.first() == Some(&MESSAGE_DATA) => {
                self.take_data(&bytes[1..])?
            }
            // The protocol has more kinds of message, for services and parameters.
            _ => {}
        }
        Ok(false)
    }

    fn take_text(&mut self, text: &str) -> Parsed<bool> {
        match parse::<Operation>(text)?.op.as_str() {
            "advertise" => {
                for Advertised { id, topic, encoding, schema_name } in parse::<Advertise>(text)?.channels {
                    let topic = Topic::new(
                        printable(&topic),
                        &printable(&schema_name),
                        Serialisation::named(&encoding),
                    );
                    self.channels.insert(id, topic);
                    if self.channels.len() > MAX_CHANNELS {
                        return Err(format!("the bridge has more topics than the limit of {MAX_CHANNELS}"));
                    }
                }
                Ok(true)
            }
            "unadvertise" => {
                for id in parse::<Unadvertise>(text)?.channel_ids {
                    self.channels.remove(&id);
                }
                // The server has ended these itself.
                self.subscriptions.retain(|_, channel| self.channels.contains_key(channel));
                Ok(true)
            }
            "status" => {
                let status: Status = parse(text)?;
                if status.level == ERROR_LEVEL {
                    self.complaint = Some(printable(&status.message));
                }
                Ok(false)
            }
            _ => Ok(false),
        }
    }

    fn take_data(&mut self, bytes: &[u8]) -> Parsed<()> {
        let mut reader = Reader::new(bytes);
        let (Ok(subscription), Ok(time_ns)) = (reader.u32(), reader.u64()) else {
            return Err("the bridge sent nonsense (a message is shorter than its header)".into());
        };
        // Messages that were on their way still come after a subscription has ended.
        let topic = self.subscriptions.get(&subscription).and_then(|channel| self.channels.get(channel));
        let Some(topic) = topic else { return Ok(()) };
        let message = reader.rest().into();
        locked(&self.heard).add(topic, time_ns, message)
    }
}
