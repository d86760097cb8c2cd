//! Taking connections, and bounding what each can cost: their number, their waits, their requests and their rate.

use std::convert::Infallible;
use std::io::{self, Read};
use std::net::IpAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_lite::stream::{self, Boxed, StreamExt};
use http_body_util::StreamBody;
use hyper::body::{Bytes, Frame};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, sleep_until, timeout};

use super::routes::{Content, Site};
use crate::threads::locked;

/// Each takes two files, and macOS allows a process 256.
pub const MAX_CONNECTIONS: usize = 120;
/// This is the least that hyper allows. A request's body is never read.
const MAX_REQUEST_BYTES: usize = 8192;
/// A connection is closed if it takes this long to ask, or to accept a chunk. None lasts longer than `MAX_LIFE`.
const MAX_IDLE: Duration = Duration::from_secs(15);
const MAX_LIFE: Duration = Duration::from_secs(300);
/// A connection that has been idle for this long gives way to a new one from the same address.
const STALLED: Duration = Duration::from_millis(250);
/// One address gets one chunk in this time, however many connections it has. That is 21 MB/s, which is more than
/// a stand's Wi-Fi carries, and about 3% of a core.
const CHUNK_BYTES: u64 = 64 << 10;
const CHUNK_TIME: Duration = Duration::from_millis(3);
/// New connections are taken no faster than this.
const ACCEPT_TIME: Duration = Duration::from_millis(1);
const LOOK_ROUND: Duration = Duration::from_secs(1);

/// How one connection is getting on.
#[derive(Clone)]
struct Flow {
    active_at: Arc<Mutex<Instant>>,
    /// When its address may be sent the next chunk. All connections from there share this.
    next_chunk_at: Arc<Mutex<Instant>>,
}

struct Connection {
    address: IpAddr,
    opened_at: Instant,
    flow: Flow,
    task: JoinHandle<()>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Connection {
    fn idle(&self) -> Duration {
        locked(&self.flow.active_at).elapsed()
    }

    fn is_over(&self) -> bool {
        self.task.is_finished() || self.idle() > MAX_IDLE || self.opened_at.elapsed() > MAX_LIFE
    }
}

pub async fn serve(listener: TcpListener, site: Arc<Site>) {
    let mut connections: Vec<Connection> = Vec::new();
    loop {
        let accepted = timeout(LOOK_ROUND, listener.accept()).await;
        connections.retain(|connection| !connection.is_over());
        if let Ok(Ok((stream, peer))) = accepted
            && make_room(&mut connections, peer.ip())
        {
            let address = peer.ip();
            let opened_at = Instant::now();
            let now = || Arc::new(Mutex::new(opened_at));
            let sibling = connections.iter().find(|other| other.address == address);
            let next_chunk_at = sibling.map_or_else(now, |sibling| sibling.flow.next_chunk_at.clone());
            let flow = Flow { active_at: now(), next_chunk_at };
            let task = tokio::spawn(answer(stream, site.clone(), flow.clone()));
            connections.push(Connection { address, opened_at, flow, task });
        }
        sleep(ACCEPT_TIME).await;
    }
}

/// When all places are taken, the address with the most loses its idlest. Returns false if that is the `newcomer`'s own
/// address and all of its connections are busy, so that a greedy phone hinders only itself.
fn make_room(connections: &mut Vec<Connection>, newcomer: IpAddr) -> bool {
    if connections.len() < MAX_CONNECTIONS {
        return true;
    }
    let greed = |&index: &usize| {
        let own = &connections[index];
        (connections.iter().filter(|other| other.address == own.address).count(), own.idle())
    };
    let loser = (0..connections.len()).max_by_key(greed);
    let loser =
        loser.filter(|&index| connections[index].address != newcomer || connections[index].idle() > STALLED);
    if let Some(index) = loser {
        connections.swap_remove(index);
    }
    loser.is_some()
}

async fn answer(stream: TcpStream, site: Arc<Site>, flow: Flow) {
    let service = service_fn(|request: hyper::Request<_>| {
        let response = site.answer(request.method(), request.uri().path());
        std::future::ready(Ok::<_, Infallible>(response.map(|content| paced(content, flow.clone()))))
    });
    let mut builder = http1::Builder::new();
    builder.keep_alive(false).half_close(true).max_buf_size(MAX_REQUEST_BYTES);
    // A phone that goes away or talks nonsense is nobody's concern.
    let _ = builder.serve_connection(TokioIo::new(stream), service).await;
}

fn paced(content: Content, flow: Flow) -> StreamBody<Boxed<io::Result<Frame<Bytes>>>> {
    let chunks = stream::try_unfold((content, flow), |(mut content, flow)| async move {
        let mut chunk = Vec::new();
        if content.by_ref().take(CHUNK_BYTES).read_to_end(&mut chunk)? == 0 {
            return Ok(None);
        }
        sleep_until(flow.take_turn()).await;
        Ok(Some((Frame::data(chunk.into()), (content, flow))))
    });
    StreamBody::new(chunks.boxed())
}

impl Flow {
    /// Returns when the next chunk may go. The connection is not idle until then.
    fn take_turn(&self) -> Instant {
        let mut next_chunk_at = locked(&self.next_chunk_at);
        *next_chunk_at = Instant::now().max(*next_chunk_at) + CHUNK_TIME;
        *locked(&self.active_at) = *next_chunk_at;
        *next_chunk_at
    }
}
