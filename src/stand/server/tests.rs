use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::scanner::timing::Spread;
use crate::stand::links::{Download, Link};
use crate::testing::{config, data};
use crate::{Config, Scanner, Source};

struct Stand {
    folder: TempDir,
    settings: KioskSettings,
    server: Server,
    link: Link,
}

struct Answer {
    /// The status line and the headers, but for the date.
    head: String,
    body: Vec<u8>,
}

fn bytes_of(download: Download) -> Vec<u8> {
    let mut bytes = vec![0; 1_500_000];
    fastrand::Rng::with_seed(download as u64).fill(&mut bytes);
    bytes
}

impl Stand {
    fn new(more: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let place = format!("kiosk.share_folder={}", folder.path().join("links").display());
        let settings = config(&[&["kiosk.share=127.0.0.1:0", &place], more].concat()).settings.kiosk;
        let link =
            Links::of(&settings).add(&Download::ALL.map(|download| (download, bytes_of(download)))).unwrap();
        let server = Server::start(&settings, Texts::of(&settings).unwrap()).unwrap();
        Self { folder, settings, server, link }
    }

    fn connect(&self, sent: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.server.base_url.strip_prefix("http://").unwrap()).unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        // The server may close it before all is sent.
        let _ = stream.write_all(sent.replace("TOKEN", &self.link.token).as_bytes());
        stream
    }

    fn ask(&self, line: &str) -> Answer {
        let mut bytes = Vec::new();
        let _ = self.connect(&format!("{line} HTTP/1.1\r\nHost: stand\r\n\r\n")).read_to_end(&mut bytes);
        let end = bytes
            .windows(4)
            .position(|four| four == b"\r\n\r\n")
            .unwrap_or_else(|| panic!("{line}: no answer"));
        let head = String::from_utf8_lossy(&bytes[..end]);
        let head = head.lines().filter(|line| !line.starts_with("date:")).collect::<Vec<_>>().join("\n");
        Answer { head, body: bytes[end + 4..].to_vec() }
    }

    /// Connections that say nothing, stop half way through their request, or never read their answer.
    fn stalled(&self, count: usize) -> Vec<TcpStream> {
        let requests = ["", "GET /TOKEN/model.glb HTTP/1.1\r\nHo", "GET /TOKEN/model.glb HTTP/1.1\r\n\r\n"];
        (0..count).map(|index| self.connect(requests[index % 3])).collect()
    }

    fn assert_serves(&self, download: Download) {
        let answer = self.ask(&format!("GET /TOKEN/{}", download.name()));
        assert!(answer.head.contains(download.media_type()), "{}", answer.head);
        assert!(answer.body == bytes_of(download), "{download:?} came as {} other bytes", answer.body.len());
    }
}

#[test]
fn all_that_is_no_open_link_gets_the_same_answer() {
    let stand = Stand::new(&[]);
    std::fs::write(stand.folder.path().join("secret"), "secret").unwrap();
    let brief = KioskSettings { share_s: 0.0, ..stand.settings.clone() };
    let expired = Links::of(&brief).add(&[(Download::Model, vec![1])]).unwrap();
    let deleted = Links::of(&stand.settings).add(&[(Download::Model, vec![2])]).unwrap();
    stand.server.read_links();
    assert!(stand.ask(&format!("GET /{}/delete", deleted.token)).head.contains("404"));
    assert_eq!(stand.ask(&format!("GET /{}/model.glb", deleted.token)).body, [2]);
    assert!(stand.ask(&format!("POST /{}/delete", deleted.token)).head.starts_with("HTTP/1.1 200"));
    assert!(!deleted.path_of(Download::Model).exists());

    let usual = stand.ask("GET /");
    assert!(usual.head.starts_with("HTTP/1.1 404"), "{}", usual.head);
    let others = [&expired.token, &deleted.token, &"0".repeat(32), &stand.link.token[..31].to_owned()];
    let of_others = others.into_iter().flat_map(|token| {
        [format!("GET /{token}"), format!("GET /{token}/model.glb"), format!("POST /{token}/delete")]
    });
    let lines = [
        "GET /favicon.ico",
        "GET /three.js",
        "GET /TOKEN/",
        "GET /TOKEN/link.json",
        "GET /TOKEN/model.glb/",
        "GET /TOKEN/../../secret",
        "GET /TOKEN/..%2f..%2fsecret",
        "GET /link-TOKEN/model.glb",
        "GET //TOKEN",
        "PUT /TOKEN/model.glb",
        "DELETE /TOKEN",
        "OPTIONS *",
    ];
    for line in lines.map(String::from).into_iter().chain(of_others) {
        let answer = stand.ask(&line);
        assert_eq!(answer.head, usual.head, "{line}");
        assert_eq!(answer.body, usual.body, "{line}");
    }
    stand.assert_serves(Download::Model);
}

#[test]
fn a_link_outlives_its_server_and_its_page_keeps_text_as_text() {
    let mut stand = Stand::new(&["kiosk.title=<script>@@body@@ & \"Co\""]);
    let mut texts = Texts::of(&stand.settings).unwrap();
    texts.page.heading = "\"><img src=x>".into();
    stand.server = Server::start(&stand.settings, texts).unwrap();
    let answer = stand.ask("GET /TOKEN?from=camera");
    let page = String::from_utf8(answer.body).unwrap();
    assert!(page.contains("&lt;script&gt;@@body@@ &amp; &quot;Co&quot;"), "{page}");
    assert!(!page.contains("<img src=x"), "{page}");
    assert!(page.contains("for 24 hours more"), "{page}");
    assert!(answer.head.contains("default-src 'none'"), "{}", answer.head);
    for download in Download::ALL {
        stand.assert_serves(download);
    }
}

#[test]
fn fifty_phones_are_served_past_more_stalled_ones_than_there_is_room_for() {
    let stand = Stand::new(&[]);
    let mut stalled = stand.stalled(2 * connections::MAX_CONNECTIONS);
    // Those that do not read look busy until the system's buffers for them are full.
    std::thread::sleep(Duration::from_secs(4));
    std::thread::scope(|scope| {
        for index in 0..50 {
            let stand = &stand;
            scope.spawn(move || stand.assert_serves(Download::ALL[index % 4]));
        }
    });
    assert_eq!(stalled[0].read(&mut [0]).unwrap_or(0), 0, "the idlest connection was closed to make room");
}

#[test]
fn a_request_that_is_too_long_or_never_ends_is_cut_off() {
    let stand = Stand::new(&[]);
    let mut silent = stand.connect("GET /TOKEN HTT");
    let mut answer = String::new();
    let _ = stand
        .connect(&format!("GET /TOKEN HTTP/1.1\r\nCookie: {}\r\n\r\n", "x".repeat(100_000)))
        .read_to_string(&mut answer);
    assert!(answer.is_empty() || answer.starts_with("HTTP/1.1 431"), "{answer}");
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
    stand.assert_serves(Download::Film);
}

#[test]
fn addresses_are_read_as_people_type_them_or_refused_with_the_cause() {
    let base_url = |share: &str, url: &str| {
        let settings =
            config(&[&format!("kiosk.share={share}"), &format!("kiosk.share_url={url}")]).settings.kiosk;
        Address::of(&settings).map(|address| address.base_url(81)).unwrap_or_else(|error| error.to_string())
    };
    assert_eq!(base_url("http://127.0.0.1:81/", ""), "http://127.0.0.1:81");
    assert_eq!(base_url("[::1]:81", ""), "http://[::1]:81");
    assert_eq!(base_url("0.0.0.0:81", "stand.example/3d/"), "http://stand.example/3d");
    assert_eq!(base_url("0.0.0.0:81", "https://stand.example"), "https://stand.example");
    for (share, url, cause) in [
        ("8080", "", "address and a port"),
        ("127.0.0.1", "", "address and a port"),
        ("0.0.0.0:81", "", "a phone cannot open"),
        ("127.0.0.1:81", "ftp://stand.example", "`kiosk.share_url` must"),
        ("127.0.0.1:81", "http://stand example", "`kiosk.share_url` must"),
    ] {
        assert!(base_url(share, url).contains(cause), "{}", base_url(share, url));
    }

    let stand = Stand::new(&[]);
    let taken = KioskSettings { share: stand.server.base_url.clone(), ..stand.settings.clone() };
    let refusal = Server::start(&taken, Texts::of(&taken).unwrap()).err().unwrap().to_string();
    assert!(refusal.contains("a port that is free"), "{refusal}");
}

#[test]
#[ignore = "it is a benchmark, so run it alone; it gives the figure in docs/performance.md"]
fn frame_time_beside_fifty_phones() {
    let Some(recording) = data("tum_fr1_xyz") else { return };
    let config = Config::default();
    let frames: Vec<_> =
        Source::open(recording, &config).unwrap().frames().unwrap().take(150).map(Result::unwrap).collect();
    let scan = || {
        let mut scanner = Scanner::new(&config).unwrap();
        for frame in &frames {
            scanner.process(frame).unwrap();
        }
        scanner.stopwatch().frames_ms().to_vec()
    };
    let stand = Stand::new(&[]);
    let model = bytes_of(Download::Model);
    let mut alone_ms = Vec::new();
    let mut beside_ms = Vec::new();
    scan();
    for _ in 0..5 {
        alone_ms.extend(scan());
        let _stalled = stand.stalled(15);
        let is_done = AtomicBool::new(false);
        std::thread::scope(|scope| {
            for _ in 0..35 {
                scope.spawn(|| {
                    for _ in (0..1000).take_while(|_| !is_done.load(Relaxed)) {
                        assert!(stand.ask("GET /TOKEN/model.glb").body == model);
                    }
                });
            }
            beside_ms.extend(scan());
            is_done.store(true, Relaxed);
        });
    }
    println!(
        "alone: {:?}\nbeside 35 that download without a pause and 15 stalled: {:?}",
        Spread::of(&alone_ms),
        Spread::of(&beside_ms)
    );
}
